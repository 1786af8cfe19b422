"""Listening: from sound to sentences. Needs the package's `speech` extra."""
