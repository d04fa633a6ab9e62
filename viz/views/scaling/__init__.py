"""The plots and the table of a scaling study."""
