"""Exceptions. Each message gives the cause and, where there is one, the remedy."""


class SensesError(Exception):
    """The root of every error that this package raises on purpose."""


class InputError(SensesError):
    """A file, an argument or a setting can't be used."""


class NotFoundError(InputError):
    """No synset, word, job, document or model has that name."""


class DatabaseError(SensesError):
    """The server can't be started or reached, or it refused a statement."""
