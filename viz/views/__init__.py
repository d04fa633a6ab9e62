"""Bins and geometry, shared by the panes and the pictures."""
