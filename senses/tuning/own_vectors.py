"""What a synset's vector holds besides a map of its gloss: a learnt row, or a tuned reading of it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from senses.encoders.checkpoints import Checkpoint
from senses.encoders.pieces import WordPieces
from senses.runtime.arrays import Array
from senses.tagging.derived import DerivedTables
from senses.tuning import device
from senses.tuning.encoder import TunedEncoder
from senses.tuning.examples import Examples
from senses.wsd.contextual import own_synset_rows
from senses.wsd.inventory import Inventory

# The share of synsets that do without their row in a step. A user's own sense never has one.
_WITHHELD = 0.15
_LENGTHS = (0, 16, 24, 40)  # in pieces; glosses are read in these groups, and cut at the last
_GLOSSES_AT_ONCE = 4096


def _keys(inventory: Inventory, synsets: Array) -> Array:
    """Name each synset by a sense key, which other editions know too."""
    senses = np.zeros(len(inventory.synset_names), np.int64)
    firsts = np.flatnonzero(inventory.members == 0)
    senses[inventory.synsets[firsts]] = firsts
    return np.frombuffer(b" ".join(inventory.keys[senses[synsets]].tolist()), np.uint8)


class OwnRows(nn.Module):
    """A short vector for each of some synsets."""

    rate = 2e-3

    def __init__(self, inventory: Inventory, start: Mapping[str, Array]) -> None:
        super().__init__()
        self.keys, self.rows = start["own_keys"], own_synset_rows(inventory, start["own_keys"])
        self.vectors = nn.Parameter(torch.tensor(start["own_vectors"]))
        self.width = self.vectors.shape[1]

    def forward(self, synsets: Array) -> Tensor:
        rows = device.tensor(self.rows[synsets])
        kept = rows > 0
        if self.training:
            kept &= torch.rand(len(rows), device=rows.device) > _WITHHELD
        return self.vectors.index_select(0, rows) * kept[:, None]

    def arrays(self) -> dict[str, Array]:
        return {"own_keys": self.keys, "own_vectors": self.vectors.detach().cpu().numpy()}


def first_rows(
    inventory: Inventory, sets: Sequence[Examples], taught: Array, most: int, width: int
) -> dict[str, Array]:
    """Give rows to the synsets that most often compete with others.

    They start as the main axes of `taught`, the teachers' vectors of all synsets.
    """
    counts = np.zeros(len(taught))
    for examples in sets:
        found, choices = examples.found, np.diff(examples.found.offsets)
        weights = (examples.right + 0.02) * np.repeat(choices > 1, choices)
        counts += np.bincount(inventory.synsets[found.senses], weights, len(counts))
    best = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    centred = taught - taught.mean(axis=0)
    vectors = centred[best] @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :width]
    vectors /= np.sqrt(np.square(vectors).sum() / max(len(best), 1)) + 1e-9
    return {"own_keys": _keys(inventory, best), "own_vectors": np.pad(vectors, ((1, 0), (0, 0)))}


class GlossReader(nn.Module):
    """A second encoder, tuned to read "lemmas: definition". Only its readings are kept."""

    rate = 5e-5

    def __init__(self, derived: DerivedTables, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.inventory, splitter = derived.inventory, WordPieces(checkpoint.folder)
        lemmas: list[list[str]] = [[] for _ in self.inventory.synset_names]
        definitions = [""] * len(lemmas)
        for sense in np.argsort(self.inventory.members, kind="stable").tolist():
            lemma, *_, definitions[self.inventory.synsets[sense]] = derived.describe(sense)
            lemmas[self.inventory.synsets[sense]].append(lemma.replace("_", " "))
        texts = [f"{', '.join(a[:4])}: {b}" for a, b in zip(lemmas, definitions, strict=True)]
        self.pieces = np.zeros((len(texts), _LENGTHS[-1]), np.int64)
        self.lengths = np.zeros(len(texts), np.int64)
        for synset, pieces in enumerate(splitter.split(texts)):
            marked = splitter.marked(pieces[: _LENGTHS[-1] - 2])
            self.pieces[synset, : len(marked)], self.lengths[synset] = marked, len(marked)
        config = checkpoint.config()
        self.encoder = TunedEncoder(
            config, checkpoint.weights(), rank=None, frozen_layers=0, dropout=0.1
        )
        self.width, self.top = config["hidden_size"], config["num_hidden_layers"]

    def forward(self, synsets: Array) -> Tensor:
        lengths, order, sums = self.lengths[synsets], [], []
        for shortest, length in pairwise(_LENGTHS):
            group = np.flatnonzero((lengths > shortest) & (lengths <= length))
            if len(group):
                pieces = device.tensor(self.pieces[synsets[group], :length])
                present = device.tensor(np.arange(length) < lengths[group, None])
                (states,) = self.encoder(pieces, torch.zeros_like(pieces), present, [self.top])
                sums.append((states.view(*pieces.shape, -1) * present[..., None]).sum(1))
                order.append(group)
        places = device.tensor(np.argsort(np.concatenate(order)))
        return functional.normalize(torch.cat(sums).index_select(0, places).float())

    @torch.no_grad()
    def arrays(self) -> dict[str, Array]:
        synsets = np.arange(len(self.lengths))
        parts = np.array_split(synsets, len(synsets) // _GLOSSES_AT_ONCE + 1)
        vectors = torch.cat([self(part) for part in parts]).cpu().numpy()
        return {
            "own_keys": _keys(self.inventory, synsets),
            "own_vectors": np.pad(vectors, ((1, 0), (0, 0))),
        }
