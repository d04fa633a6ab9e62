"""Models of machines: their parameters, their files, and what messages and collectives cost on them."""
