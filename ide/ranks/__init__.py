"""The rank view: the drawing unrolled for one size, and the checker's way through it."""
