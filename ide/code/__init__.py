"""Showing and editing source code."""
