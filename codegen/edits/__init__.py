"""Edits: pure functions from a drawing to a drawing. They hold the rules of what may stand where and join what."""
