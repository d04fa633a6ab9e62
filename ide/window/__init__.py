"""The main window, which joins the panes, the files and the runs."""
