"""Numbers and findings from a trace."""
