"""Choosing senses, on arrays: tokens, candidates, and one module a method."""
