"""Neo4j: the local server, loading, and every Cypher statement."""
