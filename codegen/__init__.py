"""Drawings: their model, their file, their meaning and the code they become."""
