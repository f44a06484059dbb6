"""Keeping a job in step with a table."""

from senses.store.client import Client


class Following(Client):
    pass
