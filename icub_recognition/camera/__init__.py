"""From what cameras send to frames: encodings, calibration and pairing."""
