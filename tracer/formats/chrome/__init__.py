"""The JSON of Chrome's trace viewer, which Perfetto reads and many profilers write."""
