"""Finds objects in one picture with networks. All of it is slow, and keeps no state."""
