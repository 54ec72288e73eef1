"""Fetching, starting and stopping the Neo4j that elgraph runs by itself."""
