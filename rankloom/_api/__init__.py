"""What `rankloom` offers to Python. Every command imports this, so each function imports what it needs when called."""
