"""Commands that index and search a job."""
