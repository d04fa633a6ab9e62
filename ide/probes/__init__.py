"""The pane for probing the job that the window follows."""
