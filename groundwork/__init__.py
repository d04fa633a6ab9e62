"""The few things that all packages share."""
