"""Commands for collocates and trends."""
