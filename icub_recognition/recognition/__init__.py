"""Learning objects from their views, and naming them."""

from icub_recognition.recognition.classifier import Answer, Candidate
from icub_recognition.recognition.recognizer import Recognizer

__all__ = ["Answer", "Candidate", "Recognizer"]
