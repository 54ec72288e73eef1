"""Mentions, candidates, the SA-ESF scorer, relatedness and GCS."""
