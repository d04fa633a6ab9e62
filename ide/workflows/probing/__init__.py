"""Probing a running job, by hand and by the search."""
