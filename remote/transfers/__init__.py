"""A job's files on their way to its host and back."""
