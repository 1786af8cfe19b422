"""The console node: connects the web page to the other nodes."""
