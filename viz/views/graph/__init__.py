"""The ranks of a run as a graph."""
