"""Scaling studies: designing one, and running what it lacks."""
