"""From a frame to the objects in it (`detector.py`), and from objects to tracks (`tracks.py`)."""
