"""Fitting `contextual`. The head mirrors its kernels, and a test holds the two together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from senses.encoders.checkpoints import Checkpoint
from senses.encoders.pieces import WordPieces
from senses.runtime.arrays import Array, offsets_of, ranges
from senses.runtime.progress import Progress
from senses.tuning.adapted_bert import AdaptedBert
from senses.tuning.examples import UNKNOWN, Examples
from senses.tuning.objective import Prior, Targets, dropout, losses, named_weights
from senses.wordnet.lexnames import LEXNAMES
from senses.wsd import windows
from senses.wsd.inventory import Inventory
from senses.wsd.word_classes import ABSTAIN, COLUMNS

_RANK = 32
_HIDDEN = 512
_ENCODER_RATE, _HEAD_RATE = 1e-3, 1.5e-3
_PIECES_A_STEP = 2048


class Batch(NamedTuple):
    examples: Examples
    windows: list[windows.Window]


class Head(nn.Module):
    def __init__(self, width: int, gloss_width: int) -> None:
        super().__init__()
        # It starts as the cosine of word and window with the smoothed gloss.
        size = gloss_width // 3
        same = torch.eye(size + COLUMNS, width)
        same[size:] = 0
        self.query = nn.Parameter(torch.stack([same, 0.5 * same]))
        self.query_bias = nn.Parameter(torch.zeros(size + COLUMNS))
        self.gloss = nn.Parameter(torch.cat([share * torch.eye(size) for share in (1, 0.8, 0.4)]))
        self.gloss_hidden = nn.Parameter(torch.randn(gloss_width, _HIDDEN) * 0.05)
        self.file_hidden = nn.Parameter(torch.zeros(len(LEXNAMES), _HIDDEN))
        self.gloss_output = nn.Parameter(torch.zeros(_HIDDEN, size))
        self.base = Prior()

    def synset_vectors(self, glosses: Tensor, files: Tensor) -> Tensor:
        hidden = functional.relu(glosses @ self.gloss_hidden + self.file_hidden[files])
        hidden = dropout(hidden, 0.3, self.training)
        return glosses @ self.gloss + hidden @ self.gloss_output


class ContextualModel(nn.Module):
    def __init__(
        self, checkpoint: Checkpoint, inventory: Inventory, glosses: Array, files: Array
    ) -> None:
        super().__init__()
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.precision = torch.bfloat16 if _has_bfloat16(self.device) else torch.float32
        self.inventory, self.splitter = inventory, WordPieces(checkpoint.folder)
        self.glosses = torch.as_tensor(glosses).to(self.device, self.precision)
        self.files = torch.as_tensor(files, device=self.device)
        self.encoder = AdaptedBert(checkpoint, _RANK, self.device, self.precision)
        self.head = Head(self.encoder.config["hidden_size"], glosses.shape[1])
        # What sets WordNet's examples apart from real text. Without it, the encoder would learn
        # that a short text has rare senses.
        self.balancing = nn.Parameter(torch.tensor([-0.7, 0.3, 0, 0]))
        self.to(self.device)

    def trained(self) -> dict[str, Tensor]:
        return named_weights(self.head) | self.encoder.adapters

    def forward(self, batch: Batch) -> tuple[Targets, Tensor, Tensor]:
        """Return the labelled words, their candidates' scores, and their abstentions."""
        words, places, pooled = self._read(batch)
        targets = Targets.of(batch.examples, words, self.inventory, self.device)
        synsets, columns = torch.unique(targets.synsets, return_inverse=True)
        with torch.autocast(self.device, self.precision, enabled=self.precision != torch.float32):
            own, shared = (dropout(part, 0.1, self.training) for part in pooled)
            queries = (own @ self.head.query[0].T).float() + self.head.query_bias
            queries = queries + (shared @ self.head.query[1].T)[places]
            vectors = self.head.synset_vectors(self.glosses[synsets], self.files[synsets])
        matches = (
            queries[:, :-COLUMNS].index_select(0, targets.owners)
            * vectors.float().index_select(0, columns)
        ).sum(1)
        if batch.examples.balanced:
            matches = matches + targets.prior_features @ self.balancing
        classes = queries[:, -COLUMNS:]
        return targets, matches + self.head.base(targets, classes), classes[:, ABSTAIN]

    def _read(self, batch: Batch) -> tuple[Array, Array, tuple[Tensor, Tensor]]:
        """Return the labelled words, the window of each, and the words' and windows' mean states."""
        lengths = np.array([len(window.pieces) for window in batch.windows])
        present = np.arange(-(-lengths.max() // 4) * 4) < lengths[:, None]
        pieces = np.zeros(present.shape, np.int64)
        pieces[present] = np.concatenate([window.pieces for window in batch.windows])
        mask = torch.as_tensor(present, device=self.device)
        states = self.encoder(torch.as_tensor(pieces, device=self.device), mask)
        columns = [
            (np.r_[window.words], np.full(len(window.starts), place), window.starts, window.ends)
            for place, window in enumerate(batch.windows)
        ]
        table = np.concatenate(columns, axis=1)
        words, places, starts, ends = table[:, batch.examples.labels[table[0]] != UNKNOWN]
        shift = places * present.shape[1]
        members, firsts = ranges(shift + starts, shift + ends), offsets_of(ends - starts)[:-1]
        bags = (torch.as_tensor(column, device=self.device) for column in (members, firsts))
        own = functional.embedding_bag(next(bags), states.flatten(0, 1), next(bags))
        return words, places, (own, (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu._is_avx512_bf16_supported())


def batches(
    examples: Examples, splitter: WordPieces, length: int, random: np.random.Generator
) -> Iterator[Batch]:
    """Group windows of like length."""
    useful = [
        window
        for window in windows.windows(examples.found, splitter, length)
        if (examples.labels[window.words] != UNKNOWN).any()
    ]
    group: list[windows.Window] = []
    for window in sorted(useful, key=lambda window: (len(window.pieces), random.random())):
        if len(window.pieces) * (len(group) + 1) > _PIECES_A_STEP:
            yield Batch(examples, group)
            group = []
        group.append(window)
    if group:
        yield Batch(examples, group)


def fit(
    model: ContextualModel, sets: Sequence[Examples], epochs: int, pace: float, progress: Progress
) -> None:
    """Train; `pace` scales the learning rates."""
    random = np.random.default_rng(0)
    steps = []
    for epoch in range(epochs):
        # Windows of another length each time, ending with the annotator's, vary each context.
        length = windows.LENGTH - 24 * ((epochs - 1 - epoch) % 4)
        planned = [
            batch
            for examples in sets
            for batch in batches(examples, model.splitter, length, random)
        ]
        steps += [planned[i] for i in random.permutation(len(planned))]
    matrices = [value for name, value in model.head.named_parameters() if "base." not in name]
    groups = [
        {"params": model.encoder.parameters(), "lr": _ENCODER_RATE, "weight_decay": 0.05},
        {"params": matrices, "lr": _HEAD_RATE},
        {"params": [*model.head.base.parameters(), model.balancing], "lr": 5e-3},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: pace * min((step + 1) / (0.04 * len(steps) + 1), 1 - step / len(steps)),
    )
    model.train()
    for step, batch in enumerate(steps):
        optimiser.zero_grad()
        losses(*model(batch)).mean().backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        progress("Training", step + 1, len(steps))
    model.eval()
