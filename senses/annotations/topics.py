"""What a document's vector is summed from: the default vectors, weighted, in one byte a number."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from senses.db.connection import Connection
from senses.db.statements import statements
from senses.runtime.arrays import Array

if TYPE_CHECKING:
    from senses.tagging.derived import DerivedTables
    from senses.tagging.parts import Part

# Annotations. A shorter document's vector would outweigh it, so SQL computes that when asked.
WORTH_A_VECTOR = 50
_FEW = 2000  # synsets; fetching so many takes less time than importing Numba, as the tables do
_SQL = statements("annotations")


def table(derived: DerivedTables) -> Array:
    """Return (synsets, 384)."""

    def compute(part: Part) -> dict[str, Array]:
        weights = np.array(derived.rows(_SQL["topic_weights"], part.ids.tolist()), np.float32)
        return {"vectors": _rounded(part.synset_vectors(), weights.reshape(-1, 1))}

    return derived.joined("topics", None, compute)["vectors"]


def rows(connection: Connection, derived: Callable[[], DerivedTables], synsets: Array) -> Array:
    """Return some rows of `table`."""
    if len(synsets) > _FEW:
        return np.asarray(table(derived())[synsets])
    found = connection.execute(_SQL["topics_of"], [synsets.tolist()], binary=True).fetchall()
    packed = b"".join(vector for vector, _ in found)
    layout = [("header", "V20"), ("items", [("size", ">i4"), ("value", ">f4")], 384)]
    weights = np.array([weight for _, weight in found], np.float32)
    return _rounded(np.frombuffer(packed, layout)["items"]["value"], weights[:, None])


def _rounded(vectors: Array, weights: Array) -> Array:
    return np.asarray(np.clip(np.rint(vectors * 500 * weights), -127, 127), np.int8)
