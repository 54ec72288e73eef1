"""The indexed corpus: documents, their passages, and what those mention."""
