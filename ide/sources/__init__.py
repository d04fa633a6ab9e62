"""Hand-written sources in the window."""
