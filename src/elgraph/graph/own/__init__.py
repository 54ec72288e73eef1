"""How the user's catalogue is stored. `own_entities` and `corrections` are the calls that change it."""
