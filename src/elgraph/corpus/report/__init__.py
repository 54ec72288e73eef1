"""What a corpus mentions, with what, and when. `making.py` puts the parts together."""
