"""Fitting `fast`. The forward pass mirrors its kernels, and a test holds the two together."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from senses.runtime.arrays import Array
from senses.runtime.progress import Progress
from senses.tuning.examples import UNKNOWN, Examples
from senses.tuning.objective import Prior, Targets, dropout, losses, named_weights
from senses.wsd import fast, word_classes
from senses.wsd.inventory import FormIndex, Inventory


class FastModel(nn.Module):
    def __init__(self, inventory: Inventory, index: FormIndex, synset_vectors: Array) -> None:
        super().__init__()
        self.inventory, self.index = inventory, index
        mixture, rarity = fast.context_mixture(inventory, index)
        self.synset_vectors = torch.as_tensor(synset_vectors)
        self.word_vectors = torch.as_tensor(mixture @ synset_vectors)
        self.rarity = torch.as_tensor(rarity)
        # Both maps start at the main axes of the senses that text really uses.
        used = synset_vectors[inventory.synsets[inventory.counts > 0]]
        axes = torch.as_tensor(np.linalg.eigh(used.T @ used)[1][:, ::-1][:, : fast.WIDTH].copy())
        self.context, self.sense = nn.Parameter(axes.clone()), nn.Parameter(axes.clone())
        self.windows = nn.Parameter(torch.full([len(fast.RADII) + 1], 2.0))
        self.neighbours = nn.Parameter(torch.zeros(2, fast.NEIGHBOUR_ROWS, fast.WIDTH))
        self.classes = nn.Parameter(torch.zeros(word_classes.ROWS, word_classes.COLUMNS))
        self.base = Prior()

    def trained(self) -> dict[str, Tensor]:
        return named_weights(self)

    def forward(
        self, entries: Tensor, words: Tensor, rows: Tensor, targets: Targets
    ) -> tuple[Tensor, Tensor]:
        """Score the `words` of one document, whose every word has one of `entries`."""
        vectors = (
            functional.normalize(self.word_vectors[entries] @ self.context)
            * self.rarity[entries, None]
        )
        sums = functional.pad(vectors.cumsum(0), (0, 0, 1, 0))
        query = torch.zeros(len(words), fast.WIDTH)
        for side, feature in enumerate(fast.NEIGHBOUR_FEATURES):
            neighbours = self.neighbours[side, rows[:, feature] % fast.NEIGHBOUR_ROWS]
            query = query + dropout(neighbours, 0.3, self.training)
        for weight, radius in zip(self.windows, [*fast.RADII, len(entries)], strict=True):
            left = (words - radius).clamp(min=0)
            right = (words + radius + 1).clamp(max=len(entries))
            window = sums[right] - sums[left] - vectors[words]
            query = query + weight * window / (window.square().sum(1, keepdim=True) + 0.01).sqrt()
        classes = functional.dropout1d(self.classes[rows], 0.25, self.training).sum(1)
        senses = dropout(self.synset_vectors[targets.synsets], 0.2, self.training) @ self.sense
        scores = self.base(targets, classes) + (query[targets.owners] * senses).sum(1)
        return scores, classes[:, word_classes.ABSTAIN]


def fit(
    model: FastModel, sets: Sequence[Examples], epochs: int, pace: float, progress: Progress
) -> None:
    """Train; `pace` scales the learning rates."""
    inventory, tags = model.inventory, word_classes.entry_tags(model.inventory, model.index)
    documents = []
    for examples in sets:
        found = examples.found
        rows = word_classes.feature_rows(found, tags).astype(np.int64)
        for start, end in zip(found.bounds, found.bounds[1:], strict=False):
            if len(words := np.flatnonzero(examples.labels[start:end] != UNKNOWN)):
                inputs = (found.entries[start:end].astype(np.int64), words, rows[start + words])
                targets = Targets.of(examples, start + words, inventory)
                documents.append((*map(torch.as_tensor, inputs), targets))
    groups = [
        {"params": [model.context, model.sense], "lr": 2e-3},
        {"params": [model.windows, *model.base.parameters()], "lr": 2e-2},
        {"params": [model.neighbours], "lr": 1e-2, "weight_decay": 0.1},
        {"params": [model.classes], "lr": 3e-2, "weight_decay": 0.02},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0, eps=1e-6, fused=True)
    steps = epochs * len(documents)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, pace, 0, steps)
    random = np.random.default_rng(0)
    model.train()
    for step, i in enumerate(
        np.concatenate([random.permutation(len(documents)) for _ in range(epochs)])
    ):
        # A sum, scaled to a document of SemCor, so that short documents count for less.
        loss = losses(documents[i][-1], *model(*documents[i])).sum() / 1000
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        progress("Training", step + 1, steps)
    model.eval()
