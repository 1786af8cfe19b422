"""The conversation with the teacher. `router.py` hands each sentence to the part that obeys it."""

from icub_recognition.teaching.dialogue.router import Dialogue

__all__ = ["Dialogue"]
