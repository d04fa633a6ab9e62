"""Integration: the workflows, and over them the window."""
