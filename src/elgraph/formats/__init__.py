"""Documents and gold sets in, results out."""
