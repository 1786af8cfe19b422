"""Finds taught objects anywhere in a picture. `searcher.py` shows the steps."""
