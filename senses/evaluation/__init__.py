"""Benchmarks of accuracy, and their metrics."""
