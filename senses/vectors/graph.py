"""Smoothing vectors over WordNet's relations."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from senses.runtime.arrays import Array, unit


def neighbour_matrix(relations: Iterable[tuple[Any, ...]], count: int) -> Any:
    """Build the row-normalised, symmetric graph of the (source, kind, target) that join like meanings."""
    pairs = [
        (r[0], r[2]) for r in relations if r[1] not in ("antonym", "spelling") and r[0] != r[2]
    ]
    edges = np.array(pairs, int).reshape(-1, 2).T
    graph = sparse.csr_array((np.ones(edges.shape[1], np.float32), edges), (count, count))
    graph = ((graph + graph.T) > 0).astype(np.float32)
    return sparse.diags_array(1 / np.maximum(graph.sum(axis=1), 1)) @ graph


def surroundings(glosses: Array, graph: Any) -> tuple[Array, Array]:
    """Return the unit means of the vectors one and two steps from each synset."""
    near = graph @ glosses
    return unit(near), unit(graph @ near)


def smoothed(glosses: Array, graph: Any) -> Array:
    near, far = surroundings(glosses, graph)
    return unit(glosses + near + 0.5 * far)
