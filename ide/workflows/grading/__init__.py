"""Grading a folder of hand-ins. The worker that runs each one starts from this package, so it imports nothing."""
