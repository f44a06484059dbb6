"""The network of `fast`. Its forward pass mirrors the kernels, and a test holds the two together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from senses.runtime.arrays import Array
from senses.tuning.examples import UNKNOWN, Examples
from senses.tuning.objective import Prior, Targets, dropout, losses, named_weights
from senses.wsd import fast, word_classes
from senses.wsd.inventory import FormIndex, Inventory

_WORDS_A_STEP = 2000  # at least
_OWN_SENSES, _OWN_WORDS = 24_000, 12_000  # the commonest, which get vectors of their own


class Batch(NamedTuple):
    """Some whole documents that follow one another."""

    examples: Examples
    rows: Array  # (their words, word_classes.FEATURES)
    bounds: Array  # (documents + 1,) among all the words of `examples`


def commonest(inventory: Inventory, index: FormIndex, sets: Sequence[Examples]) -> dict[str, Array]:
    """Choose the senses and the context words that are seen often enough to be learnt one by one."""
    size = len(inventory.keys)
    senses, words = np.zeros(size), np.zeros(size)
    for examples in sets:
        found = examples.found
        ambiguous = np.repeat(np.diff(found.offsets) > 1, np.diff(found.offsets))
        senses += np.bincount(found.senses, (examples.right + 0.02) * ambiguous, size)
        words += np.bincount(fast.first_senses(index)[found.entries], minlength=size)

    def keys(counts: Array, most: int) -> Array:
        best = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
        return np.frombuffer(b" ".join(inventory.keys[best].tolist()), np.uint8)

    return {"sense_keys": keys(senses, _OWN_SENSES), "word_keys": keys(words, _OWN_WORDS)}


class FastNetwork(nn.Module):
    def __init__(
        self,
        inventory: Inventory,
        index: FormIndex,
        synset_vectors: Array,
        start: Mapping[str, Array],
    ) -> None:
        """Begin from the weights `start`, which has at least the keys that `commonest` gives."""
        super().__init__()
        self.inventory, self.start = inventory, start
        self.tags = word_classes.entry_tags(inventory, index)
        mixture, rarity = fast.context_mixture(inventory, index)
        self.synset_vectors = torch.as_tensor(synset_vectors)
        self.word_vectors = torch.as_tensor(mixture @ synset_vectors)
        self.rarity = torch.as_tensor(rarity)
        self.sense_rows = torch.as_tensor(fast.own_rows(inventory, start["sense_keys"]))
        word_rows = fast.own_rows(inventory, start["word_keys"])[fast.first_senses(index)]
        self.word_rows = torch.as_tensor(word_rows)
        senses, words = (
            len(start[name].tobytes().split()) + 1 for name in ("sense_keys", "word_keys")
        )
        # Both maps start at the main axes of the senses that text really uses.
        used = synset_vectors[inventory.synsets[inventory.counts > 0]]
        axes = torch.as_tensor(np.linalg.eigh(used.T @ used)[1][:, ::-1][:, : fast.WIDTH].copy())
        self.context, self.sense = nn.Parameter(axes.clone()), nn.Parameter(axes.clone())
        self.own_senses = nn.Parameter(torch.zeros(senses, fast.WIDTH))
        self.own_priors = nn.Parameter(torch.zeros(senses, 1))
        self.own_words = nn.Parameter(torch.zeros(words, fast.WIDTH))
        self.windows = nn.Parameter(torch.full([len(fast.RADII) + 1], 2.0))
        self.neighbours = nn.Parameter(torch.zeros(2, fast.NEIGHBOUR_ROWS, fast.WIDTH))
        self.classes = nn.Parameter(torch.zeros(word_classes.ROWS, word_classes.COLUMNS))
        self.base = Prior()
        with torch.no_grad():
            for name, weight in named_weights(self).items():
                if name in start:
                    weight.copy_(torch.as_tensor(start[name]))

    def arrays(self) -> dict[str, Array]:
        return dict(self.start) | {k: v.detach().numpy() for k, v in named_weights(self).items()}

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [
            {"params": [self.context, self.sense], "lr": 2e-3},
            {"params": [self.windows, *self.base.parameters()], "lr": 2e-2},
            {"params": [self.neighbours, self.own_priors], "lr": 1e-2, "weight_decay": 0.05},
            {"params": [self.own_senses, self.own_words], "lr": 2e-3, "weight_decay": 0.1},
            {"params": [self.classes], "lr": 2e-2, "weight_decay": 0.02},
        ]

    def batches(self, examples: Examples) -> Iterator[Batch]:
        rows, bounds = word_classes.feature_rows(examples.found, self.tags), examples.found.bounds
        first = 0
        for last in range(1, len(bounds)):
            if bounds[last] - bounds[first] >= _WORDS_A_STEP or last == len(bounds) - 1:
                words = slice(bounds[first], bounds[last])
                if (examples.labels[words] != UNKNOWN).any():
                    yield Batch(examples, rows[words], bounds[first : last + 1])
                first = last

    def loss(self, batch: Batch) -> Tensor:
        return losses(*self(batch)).sum() / _WORDS_A_STEP

    def forward(self, batch: Batch) -> tuple[Targets, Tensor, Tensor]:
        """Return the labelled words, their candidates' scores, and their abstentions."""
        everything = slice(batch.bounds[0], batch.bounds[-1])
        places = np.flatnonzero(batch.examples.labels[everything] != UNKNOWN)
        targets = Targets.of(batch.examples, places + everything.start, self.inventory)
        bounds = batch.bounds - everything.start
        documents = np.searchsorted(bounds, places, "right")
        entries, words, rows, starts, ends = (
            torch.as_tensor(column.astype(np.int64))
            for column in (
                batch.examples.found.entries[everything],
                places,
                batch.rows[places],
                bounds[documents - 1],
                bounds[documents],
            )
        )
        vectors = self.word_vectors[entries] @ self.context + _own(
            self.own_words, self.word_rows[entries]
        )
        vectors = functional.normalize(vectors) * self.rarity[entries, None]
        sums = functional.pad(vectors.cumsum(0), (0, 0, 1, 0))
        query = torch.zeros(len(words), fast.WIDTH)
        for table, feature in zip(self.neighbours, fast.NEIGHBOUR_FEATURES, strict=True):
            neighbours = table.index_select(0, rows[:, feature] % fast.NEIGHBOUR_ROWS)
            query = query + dropout(neighbours, 0.2, self.training)
        for weight, radius in zip(self.windows, [*fast.RADII, len(entries)], strict=True):
            left, right = (
                torch.maximum(words - radius, starts),
                torch.minimum(words + radius + 1, ends),
            )
            window = (
                sums.index_select(0, right)
                - sums.index_select(0, left)
                - vectors.index_select(0, words)
            )
            query = query + weight * window / (window.square().sum(1, keepdim=True) + 0.01).sqrt()
        classes = self.classes.index_select(0, rows.flatten()).view(*rows.shape, -1)
        classes = (classes * dropout(torch.ones(rows.shape), 0.15, self.training)[..., None]).sum(1)
        distinct, columns = torch.unique(targets.senses, return_inverse=True)
        synsets, own = self.inventory.synsets[distinct.numpy()], self.sense_rows[distinct]
        senses = dropout(self.synset_vectors[synsets], 0.1, self.training) @ self.sense
        senses = senses + dropout(_own(self.own_senses, own), 0.2, self.training)
        scores = (query.index_select(0, targets.owners) * senses.index_select(0, columns)).sum(1)
        scores = scores + self.base(targets, classes) + _own(self.own_priors, own)[columns, 0]
        return targets, scores, classes[:, word_classes.ABSTAIN]


def _own(table: Tensor, rows: Tensor) -> Tensor:
    """Look rows up. The first stands for all that have none, and stays zero."""
    return table.index_select(0, rows) * (rows > 0)[:, None]
