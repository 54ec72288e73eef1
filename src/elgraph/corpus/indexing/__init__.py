"""Storing linked documents as a graph. Start at `indexer.py`."""
