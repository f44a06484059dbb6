"""Corrections and pins."""

from senses.store.client import Client


class Corrections(Client):
    pass
