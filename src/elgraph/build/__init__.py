"""The stages that turn a dump into a live knowledge base."""
