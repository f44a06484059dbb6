"""The public API: `Store`, made of one class for each group of its methods."""
