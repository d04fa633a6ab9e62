"""The views as picture files, made without a display."""
