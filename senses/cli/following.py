"""Commands that keep a job in step with a table."""
