"""Understanding a trace: figures, views, panes and pictures."""
