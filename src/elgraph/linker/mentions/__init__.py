"""Step 1: the names in a text, in passages."""
