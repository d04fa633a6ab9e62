"""Code that was written by hand."""
