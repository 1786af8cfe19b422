"""A simulated teacher and robot head, for the demo and the tests. It shows nothing about accuracy."""
