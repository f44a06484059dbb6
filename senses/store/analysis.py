"""Collocates and trends."""

from senses.store.client import Client


class Analysis(Client):
    pass
