"""Filling an empty store with WordNet and the default model."""
