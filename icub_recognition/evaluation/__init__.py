"""Running the core offline."""
