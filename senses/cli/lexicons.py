"""Commands for users' own words and senses."""
