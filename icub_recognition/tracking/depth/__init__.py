"""Distances over the image, from a depth camera or from two eyes."""
