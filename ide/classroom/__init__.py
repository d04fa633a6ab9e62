"""Labs and grading in the window."""
