"""Searching a job by meaning."""

from senses.store.client import Client


class Search(Client):
    pass
