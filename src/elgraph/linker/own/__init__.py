"""What the user's catalogue and corrections add to each step of linking."""
