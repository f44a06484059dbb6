"""Keeping a job in step with a table."""
