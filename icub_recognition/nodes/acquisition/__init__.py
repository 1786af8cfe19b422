"""The acquisition node: takes, recordings and the dialogue."""
