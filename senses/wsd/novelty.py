"""A word's novelty: how much its use suggests a product or a firm that WordNet lacks.

Novelty is part of the score of having no sense. Users add their own senses for just such things, so
it is taken out again for a word that has one.
"""

from collections.abc import Callable, Mapping

import numpy as np

from senses.runtime.arrays import Array
from senses.wsd.candidates import Candidates
from senses.wsd.inventory import Inventory


def prepare(inventory: Inventory, weights: Mapping[str, Array]) -> dict[str, Array]:
    """Keep the weights of novelty, if there are any, and the number of WordNet's senses."""
    if "novelty" not in weights:
        return {}
    return {"novelty": weights["novelty"], "wordnet_senses": np.array([len(inventory.keys)])}


def matters(inventory: Inventory, tables: Mapping[str, Array]) -> bool:
    return "novelty" in tables and len(inventory.keys) > tables["wordnet_senses"][0]


def take_out(
    abstentions: Array, found: Candidates, tables: Mapping[str, Array], of: Callable[[Array], Array]
) -> None:
    """Mend the abstentions of the words with own senses. `of` returns some words' novelty."""
    own = np.flatnonzero(found.senses >= tables["wordnet_senses"][0])
    words = np.unique(np.searchsorted(found.offsets, own, "right") - 1)
    abstentions[words] -= of(words)
