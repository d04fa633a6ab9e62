"""The views as picture files, and reports of runs and studies, all made without a display."""
