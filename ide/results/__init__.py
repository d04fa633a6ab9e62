"""What a run has to show: its views, the runs before it, and the differences between two."""
