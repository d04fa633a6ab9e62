"""What waited for what: dependencies, wait states, blame, the critical path, and a replay on an ideal network."""
