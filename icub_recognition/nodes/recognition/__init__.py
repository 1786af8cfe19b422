"""The recognition node: names objects, and serves the memory (`services.py`)."""
