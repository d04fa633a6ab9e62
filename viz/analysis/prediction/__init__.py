"""Replaying a trace on a model of a machine."""
