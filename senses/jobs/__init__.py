"""Jobs: documents in, committed rows out, and rows out again as files."""
