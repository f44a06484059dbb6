"""The network of `contextual` and `accurate`. Its head mirrors their kernels, and a test holds the two together."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from senses.encoders.checkpoints import Checkpoint
from senses.encoders.pieces import WordPieces
from senses.runtime.arrays import Array, ranges
from senses.tagging.derived import DerivedTables
from senses.tuning import device
from senses.tuning.batches import Batch, Page, Windows, batches
from senses.tuning.device import dropout, tensor
from senses.tuning.encoder import TunedEncoder
from senses.tuning.examples import SOURCES, Examples
from senses.tuning.objective import Prior, Targets, losses, named_weights
from senses.tuning.own_vectors import GlossReader, OwnRows
from senses.wordnet.lexnames import LEXNAMES
from senses.wsd.choices import Scores
from senses.wsd.contextual import CLASS_COLUMNS
from senses.wsd.word_classes import ABSTAIN

_SPREAD = 0.3  # of each dimension of a standardised state; about that of the default encoder's
_PIECES_AT_ONCE = {"cpu": 1024, "cuda": 32768}  # when it only reads


class Design(NamedTuple):
    """How an encoder is tuned. The defaults are those of one that only reads."""

    layers: tuple[int, ...]  # whose states are mixed
    rank: int | None = 0  # of the adapter; None tunes every matrix
    frozen_layers: int = 0
    hidden: int = 0  # units that read a gloss, unless the starting weights say
    dropout: float = 0
    encoder_rate: float = 0
    head_rate: float = 1e-3
    pieces_a_step: int = 2048


class Head(nn.Module):
    def __init__(self, width: int, gloss_width: int, hidden: int, own_width: int) -> None:
        super().__init__()
        # In the glosses' own space, it starts as the cosine of word and window with the gloss.
        size = gloss_width // 3
        same = torch.eye(size + CLASS_COLUMNS, width) * (width == size)
        same[size:] = 0
        self.query = nn.Parameter(torch.stack([same, 0.5 * same]))
        self.query_bias = nn.Parameter(torch.zeros(size + CLASS_COLUMNS))
        self.gloss = nn.Parameter(torch.cat([share * torch.eye(size) for share in (1, 0.8, 0.4)]))
        self.gloss_hidden = nn.Parameter(torch.randn(gloss_width, hidden) * 0.05)
        self.file_hidden = nn.Parameter(torch.zeros(len(LEXNAMES), hidden))
        self.gloss_output = nn.Parameter(torch.zeros(hidden, size))
        if own_width:
            self.own_output = nn.Parameter(torch.eye(own_width, size) * (own_width == size))
        self.base = Prior()

    def synset_vectors(self, glosses: Tensor, files: Tensor, own: Tensor | None) -> Tensor:
        by_file = self.file_hidden.index_select(0, files).to(glosses.dtype)
        hidden = dropout(functional.relu(glosses @ self.gloss_hidden + by_file), 0.2, self.training)
        vectors = glosses @ self.gloss + hidden @ self.gloss_output
        return vectors if own is None else vectors + own @ self.own_output


class ContextualNetwork(nn.Module):
    def __init__(
        self,
        checkpoint: Checkpoint,
        design: Design,
        derived: DerivedTables,
        start: Mapping[str, Array],
        own: OwnRows | GlossReader | None = None,
    ) -> None:
        """Begin from the weights `start`, or from the pretrained encoder if that is empty."""
        super().__init__()
        self.design, self.inventory, self.start = design, derived.inventory, start
        self.splitter = WordPieces(checkpoint.folder)
        self.glosses = tensor(derived.gloss_features()).to(device.precision())
        self.files = tensor(derived.lexicographer_files())
        self.encoder = TunedEncoder(
            checkpoint.config(),
            checkpoint.weights(start),
            rank=design.rank,
            frozen_layers=design.frozen_layers,
            dropout=design.dropout,
        )
        self.own = OwnRows(self.inventory, start) if "own_keys" in start else own
        width, count = self.encoder.config["hidden_size"], len(design.layers)
        hidden = start["gloss_hidden"].shape[1] if start else design.hidden
        self.head = Head(width, self.glosses.shape[1], hidden, self.own.width if self.own else 0)
        # A word's state is the sum over layers of share * scale * state, less the centre.
        self.shares = nn.Parameter(torch.ones(count, 1))
        self.scales = nn.Buffer(torch.as_tensor(start.get("mix", np.ones((count, width), "f4"))))
        self.centres = nn.Buffer(torch.zeros(count, width))
        # What sets each source's prior apart. Without it, the encoder would learn from WordNet's
        # examples that a short text has rare senses.
        self.balancing = nn.Parameter(
            torch.tensor([[0, 0, 0, 0], [-0.5, 0.3, 0, 0], [-0.1, 0, 0, 0], [-0.5, 0.5, 0, 0]])
        )
        assert len(self.balancing) == len(SOURCES)
        with torch.no_grad():
            for name, weight in named_weights(self.head).items() if start else ():
                weight.copy_(torch.as_tensor(start[name]))
        self.to(device.device())

    @torch.no_grad()
    def standardise(self, samples: Sequence[Batch]) -> None:
        """Even out the dimensions of each layer, a few of which dwarf the rest in RoBERTa."""
        self.eval()
        pages = [batch.page() for batch in samples]
        words = torch.cat([self._read(page)[:, : len(page.words)] for page in pages], dim=1)
        self.centres.copy_(words.mean(1))
        self.scales.copy_(_SPREAD / len(words) / (words.std(1) + 1e-3))

    @torch.no_grad()
    def arrays(self) -> dict[str, Array]:
        """Return the weights as `wsd.contextual` reads them."""
        mix = self.shares * self.scales
        bias = self.head.query_bias - self.head.query.sum(0) @ (mix * self.centres).sum(0)
        head = named_weights(self.head) | {"mix": mix, "query_bias": bias}
        arrays = dict(self.start) | {
            name: value.detach().cpu().numpy() for name, value in head.items()
        }
        for name, value in self.encoder.changes().items():
            change, kind = value.detach().cpu().numpy(), name.rpartition(".")[2]
            if name in self.start and kind == "change":
                change = change + self.start[name]
            elif name in self.start:  # two adapters side by side are one of a higher rank
                change = np.concatenate([self.start[name], change], axis=int(kind == "up"))
            arrays[name] = change
        return arrays | (self.own.arrays() if self.own else {})

    def parameter_groups(self) -> list[dict[str, Any]]:
        matrices = [value for name, value in self.head.named_parameters() if "base." not in name]
        decayed: list[tuple[nn.Module, float]] = [(self.encoder.layers, self.design.encoder_rate)]
        decayed += [(self.own, self.own.rate)] if self.own else []
        return [
            *({"params": m.parameters(), "lr": rate, "weight_decay": 0.05} for m, rate in decayed),
            {"params": [*matrices, self.encoder.casings], "lr": self.design.head_rate},
            {"params": [*self.head.base.parameters(), self.balancing, self.shares], "lr": 5e-3},
        ]

    def loss(self, batch: Batch) -> Tensor:
        return losses(*self(batch.examples, batch.page())).mean()

    @torch.no_grad()
    def scores(self, examples: Examples, window: int) -> Scores:
        """Score the labelled words. The others get zeros."""
        found, size = examples.found, _PIECES_AT_ONCE[device.device()]
        cut, results = Windows.of(found, self.splitter, window), []
        for batch in batches(examples, cut, size, np.random.default_rng(0)):
            page = batch.page()
            _, candidates, abstentions = self(examples, page)
            results.append((page.words, candidates, abstentions))  # so a GPU needn't be waited for
        scores = Scores(np.zeros(len(found.senses), "f4"), np.zeros(len(found.firsts), "f4"))
        for words, candidates, abstentions in results:
            places = ranges(found.offsets[words], found.offsets[words + 1])
            scores.candidates[places] = candidates.cpu().numpy()
            scores.abstentions[words] = abstentions.cpu().numpy()
        return scores

    def forward(self, examples: Examples, page: Page) -> tuple[Targets, Tensor, Tensor]:
        """Return the labelled words, their candidates' scores, and their abstentions."""
        targets = Targets.of(examples, page.words, self.inventory)
        synsets, columns = np.unique(self.inventory.synsets[targets.senses], return_inverse=True)
        mix, centres = (self.shares * self.scales)[:, None], self.centres[:, None]
        spans = ((self._read(page) - centres) * mix).sum(0)
        spans = dropout(spans, self.design.dropout, self.training)
        words, windows = spans[: len(page.words)], spans[len(page.words) :]
        own = self.own(synsets) if self.own else None
        rows, kind = tensor(synsets), device.precision()
        with torch.autocast(device.device(), kind, enabled=kind != torch.float32):
            queries = (words @ self.head.query[0].T).float() + self.head.query_bias
            shared = (windows @ self.head.query[1].T).float()
            vectors = self.head.synset_vectors(self.glosses[rows], self.files[rows], own)
        queries = queries + shared.index_select(0, tensor(page.places))
        matches = (
            queries[:, :-CLASS_COLUMNS].index_select(0, targets.owners)
            * vectors.float().index_select(0, tensor(columns))
        ).sum(1)
        if examples.source:
            matches = matches + targets.prior_features @ self.balancing[examples.source]
        classes = queries[:, -CLASS_COLUMNS:]
        abstentions = torch.where(targets.phrases, classes[:, -1], classes[:, ABSTAIN])
        return targets, matches + self.head.base(targets, classes), abstentions

    def _read(self, page: Page) -> Tensor:
        """Return (layers, spans, width): the mean state of each span in each layer."""
        inputs = map(tensor, (page.pieces, page.casings, page.present))
        layers = torch.stack(self.encoder(*inputs, self.design.layers))
        members = layers.index_select(1, tensor(page.members)).float()
        sums = members.new_zeros(len(layers), len(page.sizes), layers.shape[2])
        return sums.index_add(1, tensor(page.spans), members) / tensor(page.sizes)[:, None]
