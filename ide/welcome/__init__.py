"""The page that greets whoever starts the window with nothing to open."""
