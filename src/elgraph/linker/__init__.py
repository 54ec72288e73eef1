"""Mentions, candidates, the SA-ESF scorer, relatedness, GCS, and their training."""
