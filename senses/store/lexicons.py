"""Users' own words and senses."""

from senses.store.client import Client


class Lexicons(Client):
    pass
