"""The papers' training of vectors, and the reproduction of their tables."""
