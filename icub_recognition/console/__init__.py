"""The web page for teaching."""
