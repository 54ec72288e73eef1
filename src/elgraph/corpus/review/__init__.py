"""A person's review of links: what they are shown next, and what they chose."""
