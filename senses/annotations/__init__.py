"""Packing annotations into rows, and reading them back."""
