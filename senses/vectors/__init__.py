"""The encoder, vector files, and vector models in the store."""
