"""The JSON API under /v1. Each route calls the `Store` method of the same name.

GET asks one thing. POST asks for a batch, and answers with a list that has an item for each.
"""
