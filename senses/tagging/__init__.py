"""A method made ready for a store's WordNet, and the tagging of texts that aren't stored."""
