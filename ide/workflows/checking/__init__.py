"""A drawing's verdict, and its ranks unrolled."""
