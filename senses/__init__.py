"""Keep and query word meanings in PostgreSQL with pgvector."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from senses.errors import DatabaseError, InputError, NotFoundError, SensesError

if TYPE_CHECKING:
    from senses.corpus.documents import Document
    from senses.runtime.progress import ProgressLines
    from senses.store.facade import Store
    from senses.wsd.custom import Sense, Word

__version__ = "0.2.0"
__all__ = [
    "DatabaseError",
    "Document",
    "InputError",
    "NotFoundError",
    "ProgressLines",
    "Sense",
    "SensesError",
    "Store",
    "Word",
]

# Imported on first use, so that `senses --help` loads neither the driver nor NumPy.
_MODULES = {
    "Document": "senses.corpus.documents",
    "ProgressLines": "senses.runtime.progress",
    "Sense": "senses.wsd.custom",
    "Store": "senses.store.facade",
    "Word": "senses.wsd.custom",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'senses' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
