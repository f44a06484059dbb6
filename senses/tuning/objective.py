"""The loss that both methods are fitted with: a softmax over a word's candidates and "no sense"."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from senses.runtime.arrays import Array, ranges
from senses.tuning.examples import NAME, NO_SENSE, TAUGHT, Examples
from senses.wsd import priors
from senses.wsd.inventory import CLASSES, Inventory


@dataclass
class Targets:
    """Some labelled words, and their candidates laid end to end."""

    owners: Tensor  # (candidates,) places among the words
    senses: Tensor
    synsets: Tensor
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
    def of(
        cls, examples: Examples, words: Array, inventory: Inventory, device: str = "cpu"
    ) -> Targets:
        found = examples.found
        starts, ends = found.offsets[words], found.offsets[words + 1]
        chosen = ranges(starts, ends)
        senses = found.senses[chosen]
        numbers = [np.repeat(np.arange(len(words)), ends - starts), senses]
        numbers += [
            column[senses] for column in (inventory.synsets, inventory.classes, inventory.cases)
        ]
        casings = priors.casings(found.tokens.shapes, found.tokens.gaps, found.firsts[words])
        columns = [
            *(column.astype(np.int64) for column in [*numbers, found.inflected[chosen]]),
            *(examples.right[chosen], examples.prior_features[chosen], casings.astype(np.int64)),
            np.isin(examples.labels[words], (NO_SENSE, NAME)),
            examples.labels[words] == TAUGHT,
            found.lasts[words] > found.firsts[words],
        ]
        return cls(*(torch.as_tensor(column, device=device) for column in columns))


class Prior(nn.Module):
    """The weights that `priors.without_context` applies."""

    def __init__(self) -> None:
        super().__init__()
        self.prior = nn.Parameter(torch.tensor([0.5, -0.5, 0, 0]).repeat(len(CLASSES), 1))
        self.casing = nn.Parameter(torch.zeros(priors.CASINGS))
        self.inflection = nn.Parameter(torch.zeros(len(CLASSES), 2))

    def forward(self, targets: Targets, class_scores: Tensor) -> Tensor:
        return (
            (targets.prior_features * self.prior[targets.classes]).sum(1)
            + class_scores[targets.owners, targets.classes]
            + self.casing[targets.casings[targets.owners], targets.cases]
            + self.inflection[targets.classes, targets.inflected]
        )


def losses(targets: Targets, scores: Tensor, abstentions: Tensor) -> Tensor:
    """Return each word's negative log-likelihood, or its cross-entropy with a teacher."""
    owners = targets.owners
    top = abstentions.detach().scatter_reduce(0, owners, scores.detach(), "amax")
    scores, abstentions = scores - top[owners], abstentions - top
    shares, none = scores.exp(), abstentions.exp()
    total = none.index_add(0, owners, shares)
    right = (none * targets.no_sense).index_add(0, owners, shares * targets.right)
    expected = abstentions.index_add(0, owners, targets.right * (scores - abstentions[owners]))
    return total.log() - torch.where(targets.taught, expected, (right + 1e-20).log())


def named_weights(module: nn.Module) -> dict[str, Tensor]:
    """Return the parameters, named as the annotators name them."""
    return {name.removeprefix("base."): value for name, value in module.named_parameters()}


def dropout(rows: Tensor, share: float, training: bool) -> Tensor:
    """Drop out with a few masks shared among the rows, as drawing them is slow on a CPU."""
    if not training or not share:
        return rows
    masks = nn.functional.dropout(rows.new_ones(61, rows.shape[1]), share)
    return rows * masks[torch.randint(len(masks), rows.shape[:1], device=rows.device)]
