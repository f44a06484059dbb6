"""Reading, checking and storing users' own words and senses."""
