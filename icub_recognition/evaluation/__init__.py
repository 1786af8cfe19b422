"""Replaying a recording: learning from it, scoring it, and reporting on it."""
