"""What `tune --job` adds to an encoder's weights: a vector and a bias for a few senses.

They belong to senses, not to synsets, so the scores of all other words stay exactly as they were.
"""

from collections.abc import Mapping

import numpy as np

from senses.runtime.arrays import Array
from senses.wsd.fast import own_rows
from senses.wsd.inventory import Inventory


def as_weights(inventory: Inventory, senses: Array, adjustments: Array) -> dict[str, Array]:
    """Store (senses, width + 1) numbers, of which the last is the bias, under the senses' keys."""
    keys = " ".join(map(inventory.key, senses)).encode()
    return {"adjusted_keys": np.frombuffer(keys, np.uint8), "adjustments": adjustments}


def prepare(inventory: Inventory, weights: Mapping[str, Array]) -> dict[str, Array]:
    if "adjustments" not in weights:
        return {}
    rows = own_rows(inventory, weights["adjusted_keys"]) - 1
    return {"adjusted_rows": rows.astype(np.int32), "adjustments": weights["adjustments"]}


def add(
    matches: Array, queries: Array, offsets: Array, senses: Array, tables: Mapping[str, Array]
) -> None:
    """Add to the scores of some words' candidates, which `offsets` bounds in `senses`."""
    if "adjustments" not in tables:
        return
    rows = tables["adjusted_rows"][senses[offsets[0] : offsets[-1]]]
    places = offsets[0] + np.flatnonzero(rows >= 0)
    own = tables["adjustments"][rows[rows >= 0]]
    words = np.searchsorted(offsets, places, "right") - 1
    matches[places] += (own[:, :-1] * queries[words]).sum(axis=1) + own[:, -1]
