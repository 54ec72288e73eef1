"""HTML and Markdown as a reader sees them. Start at `visible_text.py`."""
