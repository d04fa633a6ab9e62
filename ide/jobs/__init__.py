"""Jobs in the window: the one that is running, and those that were left."""
