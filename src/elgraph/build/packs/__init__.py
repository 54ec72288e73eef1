"""A knowledge base as one file, to hand on."""
