"""What a sentence means. One parser serves speech, the terminal and the page."""
