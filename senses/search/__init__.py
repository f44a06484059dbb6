"""Indexing jobs for search."""
