"""Paje, the text format of ViTE and PajeNG."""
