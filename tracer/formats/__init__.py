"""The trace formats of other tools."""
