"""Scaling studies in the window."""
