"""What the user made in our server by hand, and how it gets into the next build."""
