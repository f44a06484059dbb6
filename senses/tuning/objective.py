"""The loss that both methods are fitted with: a softmax over a word's candidates and "no sense"."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from senses.runtime.arrays import Array, ranges
from senses.tuning.device import tensor
from senses.tuning.examples import NAME, NO_SENSE, TAUGHT, Examples
from senses.wsd import priors
from senses.wsd.inventory import CLASSES, Inventory


@dataclass
class Targets:
    """Some labelled words, and their candidates laid end to end."""

    owners: Tensor  # (candidates,) places among the words
    senses: Array
    classes: Tensor
    cases: Tensor
    inflected: Tensor
    right: Tensor
    prior_features: Tensor
    casings: Tensor  # (words,)
    no_sense: Tensor
    taught: Tensor
    phrases: Tensor

    @classmethod
    def of(cls, examples: Examples, words: Array, inventory: Inventory) -> Targets:
        found = examples.found
        starts, ends = found.offsets[words], found.offsets[words + 1]
        chosen = ranges(starts, ends)
        senses = found.senses[chosen]
        owners = tensor(np.repeat(np.arange(len(words)), ends - starts))
        numbers = [inventory.classes[senses], inventory.cases[senses], found.inflected[chosen]]
        casings = priors.casings(found.tokens.shapes, found.tokens.gaps, found.firsts[words])
        columns = [
            *(column.astype(np.int64) for column in numbers),
            *(examples.right[chosen], examples.prior_features[chosen], casings.astype(np.int64)),
            np.isin(examples.labels[words], (NO_SENSE, NAME)),
            examples.labels[words] == TAUGHT,
            found.lasts[words] > found.firsts[words],
        ]
        return cls(owners, senses, *map(tensor, columns))


class Prior(nn.Module):
    """The weights that `priors.without_context` applies."""

    def __init__(self) -> None:
        super().__init__()
        self.prior = nn.Parameter(torch.tensor([0.5, -0.5, 0, 0]).repeat(len(CLASSES), 1))
        self.casing = nn.Parameter(torch.zeros(priors.CASINGS))
        self.inflection = nn.Parameter(torch.zeros(len(CLASSES), 2))

    def forward(self, targets: Targets, class_scores: Tensor) -> Tensor:
        return (
            (targets.prior_features * self.prior.index_select(0, targets.classes)).sum(1)
            + _cells(class_scores, targets.owners, targets.classes)
            + _cells(self.casing, targets.casings[targets.owners], targets.cases)
            + _cells(self.inflection, targets.classes, targets.inflected)
        )


def _cells(table: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Return `table[rows, columns]`, whose own backward pass is slow where cells repeat."""
    return table.flatten().index_select(0, rows * table.shape[1] + columns)


def losses(targets: Targets, scores: Tensor, abstentions: Tensor) -> Tensor:
    """Return each word's negative log-likelihood, or its cross-entropy with a teacher."""
    owners = targets.owners
    top = abstentions.detach().scatter_reduce(0, owners, scores.detach(), "amax")
    scores, abstentions = scores - top[owners], abstentions - top
    shares, none = scores.exp(), abstentions.exp()
    total = none.index_add(0, owners, shares)
    right = (none * targets.no_sense).index_add(0, owners, shares * targets.right)
    leads = scores - abstentions.index_select(0, owners)
    expected = abstentions.index_add(0, owners, targets.right * leads)
    return total.log() - torch.where(targets.taught, expected, (right + 1e-20).log())


def named_weights(module: nn.Module) -> dict[str, Tensor]:
    """Return the parameters, named as the annotators name them."""
    return {name.removeprefix("base."): value for name, value in module.named_parameters()}
