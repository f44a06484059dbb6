"""Finding, reading and storing WordNet."""
