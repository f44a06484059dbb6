"""Readers, one a format: files in, documents out."""
