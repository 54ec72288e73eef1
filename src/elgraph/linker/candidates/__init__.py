"""Step 2: the entities that each name may refer to."""
