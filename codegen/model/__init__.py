"""A drawing as its author typed it: all text, immutable, and allowed to be half finished."""
