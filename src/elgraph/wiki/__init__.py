"""From a dump to pages, text, links and counted tables. No Neo4j and no torch."""
