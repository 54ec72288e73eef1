"""Retrievers for language models. Each needs its library, and is a thin call of `elgraph.search`."""
