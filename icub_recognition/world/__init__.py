"""Where objects are and were: their poses and boxes, over time and for several cameras."""
