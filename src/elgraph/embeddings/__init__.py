"""Joint word and entity vectors, and CombinE."""
