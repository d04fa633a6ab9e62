"""Simulating the drawing from the window."""
