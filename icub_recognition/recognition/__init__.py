"""Learning objects from their views, and naming them."""

from icub_recognition.recognition.classifier import Answer, Candidate
from icub_recognition.recognition.recognizer import Recognizer
from icub_recognition.recognition.search.searcher import FoundObject

__all__ = ["Answer", "Candidate", "FoundObject", "Recognizer"]
