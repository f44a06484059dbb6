"""The network of `contextual` and `accurate`. Its head mirrors their kernels, and a test holds the two together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from senses.encoders.checkpoints import Checkpoint
from senses.encoders.pieces import WordPieces
from senses.runtime.arrays import Array, offsets_of, ranges
from senses.tuning.encoder import TunedEncoder
from senses.tuning.examples import SOURCES, UNKNOWN, Examples
from senses.tuning.objective import Prior, Targets, dropout, losses, named_weights
from senses.wordnet.lexnames import LEXNAMES
from senses.wsd import windows
from senses.wsd.contextual import CLASS_COLUMNS
from senses.wsd.inventory import Inventory
from senses.wsd.word_classes import ABSTAIN

_SPREAD = 0.3  # of each dimension of a standardised state; about that of the default encoder's


class Design(NamedTuple):
    """How an encoder is tuned."""

    layers: tuple[int, ...]  # whose states are mixed
    rank: int | None  # of the adapter; None tunes every matrix
    frozen_layers: int
    hidden: int  # units that read a gloss
    dropout: float
    encoder_rate: float
    head_rate: float
    pieces_a_step: int


class Batch(NamedTuple):
    examples: Examples
    windows: list[windows.Window]


class Head(nn.Module):
    def __init__(self, width: int, gloss_width: int, hidden: int) -> None:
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
        self.base = Prior()

    def synset_vectors(self, glosses: Tensor, files: Tensor) -> Tensor:
        hidden = functional.relu(
            glosses @ self.gloss_hidden + self.file_hidden[files].to(glosses.dtype)
        )
        hidden = dropout(hidden, 0.2, self.training)
        return glosses @ self.gloss + hidden @ self.gloss_output


class ContextualNetwork(nn.Module):
    def __init__(
        self,
        checkpoint: Checkpoint,
        design: Design,
        inventory: Inventory,
        glosses: Array,
        files: Array,
        start: Mapping[str, Array],
    ) -> None:
        """Begin from the weights `start`, or from the pretrained encoder if that is empty."""
        super().__init__()
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.precision = torch.bfloat16 if _has_bfloat16(self.device) else torch.float32
        self.design, self.inventory, self.start = design, inventory, start
        self.splitter = WordPieces(checkpoint.folder)
        self.glosses = torch.as_tensor(glosses).to(self.device, self.precision)
        self.files = torch.as_tensor(files, device=self.device)
        self.encoder = TunedEncoder(
            checkpoint.config(),
            checkpoint.weights(start),
            rank=design.rank,
            frozen_layers=design.frozen_layers,
            dropout=design.dropout,
            precision=self.precision,
            in_int8=self.device == "cpu" and self.precision == torch.bfloat16,
        )
        width, count = self.encoder.config["hidden_size"], len(design.layers)
        self.head = Head(width, glosses.shape[1], design.hidden)
        # A word's state is the sum over layers of share * scale * state, less the centre.
        self.shares = nn.Parameter(torch.ones(count, 1))
        self.scales = nn.Buffer(torch.as_tensor(start.get("mix", np.ones((count, width), "f4"))))
        self.centres = nn.Buffer(torch.zeros(count, width))
        # What sets each source's prior apart. Without it, the encoder would learn from WordNet's
        # examples that a short text has rare senses.
        self.balancing = nn.Parameter(
            torch.tensor([[0, 0, 0, 0], [-0.5, 0.3, 0, 0], [-0.1, 0, 0, 0]])
        )
        assert len(self.balancing) == len(SOURCES)
        with torch.no_grad():
            for name, weight in named_weights(self.head).items() if start else ():
                weight.copy_(torch.as_tensor(start[name]))
        self.to(self.device)

    @torch.no_grad()
    def standardise(self, batches: Sequence[Batch]) -> None:
        """Even out the dimensions of each layer, a few of which dwarf the rest in RoBERTa."""
        self.eval()
        words = torch.cat([self._read(batch)[2] for batch in batches], dim=1)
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
        return arrays

    def parameter_groups(self) -> list[dict[str, Any]]:
        matrices = [value for name, value in self.head.named_parameters() if "base." not in name]
        return [
            {
                "params": self.encoder.layers.parameters(),
                "lr": self.design.encoder_rate,
                "weight_decay": 0.05,
            },
            {"params": [*matrices, self.encoder.casings], "lr": self.design.head_rate},
            {"params": [*self.head.base.parameters(), self.balancing, self.shares], "lr": 5e-3},
        ]

    def loss(self, batch: Batch) -> Tensor:
        return losses(*self(batch)).mean()

    def forward(self, batch: Batch) -> tuple[Targets, Tensor, Tensor]:
        """Return the labelled words, their candidates' scores, and their abstentions."""
        words, places, *pooled = self._read(batch)
        targets = Targets.of(batch.examples, words, self.inventory, self.device)
        synsets, columns = torch.unique(targets.synsets, return_inverse=True)
        mix, centres = (self.shares * self.scales)[:, None], self.centres[:, None]
        own, shared = (
            dropout(((part - centres) * mix).sum(0), self.design.dropout, self.training)
            for part in pooled
        )
        with torch.autocast(self.device, self.precision, enabled=self.precision != torch.float32):
            queries = (own @ self.head.query[0].T).float() + self.head.query_bias
            queries = queries + (shared @ self.head.query[1].T)[places]
            vectors = self.head.synset_vectors(self.glosses[synsets], self.files[synsets])
        matches = (
            queries[:, :-CLASS_COLUMNS].index_select(0, targets.owners)
            * vectors.float().index_select(0, columns)
        ).sum(1)
        if batch.examples.source:
            matches = matches + targets.prior_features @ self.balancing[batch.examples.source]
        classes = queries[:, -CLASS_COLUMNS:]
        abstentions = torch.where(targets.phrases, classes[:, -1], classes[:, ABSTAIN])
        return targets, matches + self.head.base(targets, classes), abstentions

    def _read(self, batch: Batch) -> tuple[Array, Array, Tensor, Tensor]:
        """Return the labelled words, the window of each, and the mean states in each layer.

        Those are (layers, words, width) and (layers, windows, width).
        """
        lengths = np.array([len(window.pieces) for window in batch.windows])
        present = np.arange(-(-lengths.max() // 4) * 4) < lengths[:, None]
        padded = np.zeros((2, *present.shape), np.int64)
        padded[:, present] = np.hstack([[w.pieces, w.casings] for w in batch.windows])
        mask = torch.as_tensor(present, device=self.device)
        layers = self.encoder(
            *torch.as_tensor(padded, device=self.device), mask, self.design.layers
        )
        columns = [
            (np.r_[window.words], np.full(len(window.starts), place), window.starts, window.ends)
            for place, window in enumerate(batch.windows)
        ]
        table = np.concatenate(columns, axis=1)
        words, places, starts, ends = table[:, batch.examples.labels[table[0]] != UNKNOWN]
        # Each word is a bag of pieces, and so, after the words, is each window.
        origins = np.arange(len(lengths)) * present.shape[1]
        starts = np.append(origins[places] + starts, origins)
        ends = np.append(origins[places] + ends, origins + lengths)
        members, firsts = (
            torch.as_tensor(column, device=self.device)
            for column in (ranges(starts, ends), offsets_of(ends - starts)[:-1])
        )
        means = torch.stack(
            [functional.embedding_bag(members, layer.float(), firsts) for layer in layers]
        )
        return words, places, means[:, : len(words)], means[:, len(words) :]

    def batches(
        self, examples: Examples, length: int, random: np.random.Generator
    ) -> Iterator[Batch]:
        """Group windows of like length."""
        useful = [
            window
            for window in windows.windows(examples.found, self.splitter, length)
            if (examples.labels[window.words] != UNKNOWN).any()
        ]
        group: list[windows.Window] = []
        for window in sorted(useful, key=lambda w: (-(-len(w.pieces) // 4), random.random())):
            if group and len(window.pieces) * (len(group) + 1) > self.design.pieces_a_step:
                yield Batch(examples, group)
                group = []
            group.append(window)
        if group:
            yield Batch(examples, group)


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu._is_avx512_bf16_supported())
