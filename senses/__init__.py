"""Keep and query word meanings in PostgreSQL with pgvector."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from senses.errors import DatabaseError, InputError, NotFoundError, SensesError

if TYPE_CHECKING:
    from senses.corpus.documents import Document
    from senses.disambiguation.custom import Sense, Word
    from senses.store import Store

__version__ = "0.1.0"
__all__ = [
    "DatabaseError",
    "Document",
    "InputError",
    "NotFoundError",
    "Sense",
    "SensesError",
    "Store",
    "Word",
]

# Imported on first use, so that `senses --help` loads neither the driver nor NumPy.
_MODULES = {
    "Document": "senses.corpus.documents",
    "Sense": "senses.disambiguation.custom",
    "Store": "senses.store",
    "Word": "senses.disambiguation.custom",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'senses' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
