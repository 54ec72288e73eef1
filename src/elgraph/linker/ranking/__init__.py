"""Step 3: the SA-ESF scorer, and the rankers that turn signals into probabilities."""
