"""Jobs: upload, compile, submit, watch and collect, here or on another host."""
