"""The speech node: from sound to `teacher/heard`."""
