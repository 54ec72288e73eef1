"""From a question to a corpus's best passages. Start at `searching.py`."""
