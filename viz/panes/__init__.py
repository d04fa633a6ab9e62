"""The views as live pyqtgraph widgets."""
