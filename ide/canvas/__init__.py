"""The drawing on a NodeGraphQt canvas. It shows the document, and turns gestures into edits."""
