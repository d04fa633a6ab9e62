"""What the timeline looks up in a frame, each by binary search however long the trace is."""
