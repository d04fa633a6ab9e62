"""What a drawing means: its names resolved, its faults found, and its steps lowered to a few plain statements."""
