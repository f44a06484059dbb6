"""Writing a job out, in each format."""
