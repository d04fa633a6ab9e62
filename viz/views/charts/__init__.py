"""Charts and tables, and the toolkit that they are drawn with: sketch, units, axes, marks and table."""
