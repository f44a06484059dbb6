"""Other languages' words."""

from senses.store.client import Client


class Languages(Client):
    pass
