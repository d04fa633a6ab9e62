"""Measuring a machine, and asking what a run would take on it."""
