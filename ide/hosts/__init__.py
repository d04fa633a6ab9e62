"""Adding and removing hosts in the window, and what a run asks of them."""
