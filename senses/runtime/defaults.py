"""Defaults that the CLI and `Store` share, and that cost nothing to import."""

INDEXED_WORDS = 200_000
"""How many of a model's first words can be found as neighbours."""

TAUGHT_WORDS = 4_000_000
"""How many words of untagged text `accurate` labels for another method to learn from."""
