"""The forward pass of BERT and RoBERTa in PyTorch, with the changes that tuning learns.

It is written out because `transformers` is much slower on a CPU, and can't be installed beside
`tokenizers` 1.0.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from senses.encoders.checkpoints import CASINGS
from senses.runtime.arrays import Array
from senses.tuning.int8 import Int8Linear, Int8Matrix
from senses.tuning.objective import dropout

_PROJECTIONS = ("query", "key", "value")


class Linear(nn.Module):
    """One or several linear layers that read the same input.

    With a `rank` they get a low-rank adapter; with 0 they stay frozen; with None they change freely.
    """

    def __init__(
        self, weights: Mapping[str, Array], names: list[str], rank: int | None, *, in_int8: bool
    ) -> None:
        super().__init__()
        self.names, self.rank = names, rank
        matrix, bias = (
            torch.as_tensor(np.concatenate([weights[f"{name}.{part}"] for name in names]))
            for part in ("weight", "bias")
        )
        self.int8 = None
        if in_int8 and rank is not None:
            self.int8 = Int8Matrix(matrix, bias), Int8Matrix(matrix.T)
        else:
            self.matrix, self.bias = (
                nn.Buffer(matrix, persistent=False),
                nn.Buffer(bias, persistent=False),
            )
        outputs, inputs = matrix.shape
        if rank is None:
            self.change = nn.Parameter(torch.zeros_like(matrix))
            self.bias_change = nn.Parameter(torch.zeros_like(bias))
        elif rank:
            self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
            self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, rows: Tensor) -> Tensor:
        kind = rows.dtype
        if self.rank is None:
            matrix, bias = self.matrix + self.change, self.bias + self.bias_change
            return functional.linear(rows, matrix.to(kind), bias.to(kind))
        if self.int8:
            plain: Tensor = Int8Linear.apply(rows, *self.int8)
        else:
            plain = functional.linear(rows, self.matrix.to(kind), self.bias.to(kind))
        return plain.addmm_(rows @ self.down.to(kind).T, self.up.to(kind).T) if self.rank else plain

    def changes(self) -> dict[str, Tensor]:
        """Name what was learnt as `Checkpoint.weights` takes it."""
        if self.rank == 0:
            return {}
        shared = {f"{name}.down": self.down for name in self.names} if self.rank else {}
        stacked = (
            {"up": self.up}
            if self.rank
            else {"weight.change": self.change, "bias.change": self.bias_change}
        )
        return shared | {
            f"{name}.{kind}": part
            for kind, whole in stacked.items()
            for name, part in zip(self.names, whole.chunk(len(self.names)), strict=True)
        }


class TunedEncoder(nn.Module):
    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, Array],
        *,
        rank: int | None,
        frozen_layers: int,
        dropout: float,
        precision: torch.dtype,
        in_int8: bool,
    ) -> None:
        super().__init__()
        self.config, self.dropout, self.precision = config, dropout, precision
        self.frozen = {
            name: torch.as_tensor(value).to(precision)
            for name, value in weights.items()
            if name.startswith("embeddings.") or "LayerNorm" in name
        }
        self.casings = nn.Parameter(torch.zeros(weights[CASINGS].shape), not frozen_layers)
        self.layers = nn.ModuleList()
        for number in range(config["num_hidden_layers"]):
            groups = [
                [f"attention.self.{name}" for name in _PROJECTIONS],
                *(["attention.output.dense"], ["intermediate.dense"], ["output.dense"]),
            ]
            own_rank = 0 if number < frozen_layers else rank
            self.layers.append(
                nn.ModuleList(
                    Linear(
                        weights,
                        [f"encoder.layer.{number}.{name}" for name in names],
                        own_rank,
                        in_int8=in_int8,
                    )
                    for names in groups
                )
            )

    def changes(self) -> dict[str, Tensor]:
        linears = (module for module in self.modules() if isinstance(module, Linear))
        found = {name: value for linear in linears for name, value in linear.changes().items()}
        return found | {f"{CASINGS}.change": self.casings}

    def forward(
        self, pieces: Tensor, casings: Tensor, present: Tensor, layers: Sequence[int]
    ) -> list[Tensor]:
        """Return (texts * length, width) states of some layers, counted from 1.

        The inputs are (texts, length), and `present` is false for padding.
        """
        texts, length = pieces.shape
        frozen = self.frozen = {
            name: value.to(pieces.device) for name, value in self.frozen.items()
        }
        states = frozen["embeddings.word_embeddings.weight"][pieces]
        states = states + frozen["embeddings.position_embeddings.weight"][:length]
        kinds = functional.one_hot(casings, len(self.casings)).to(self.precision)
        states = states + kinds @ (frozen[CASINGS] + self.casings).to(self.precision)
        outputs = [self._norm(self._drop(states.flatten(0, 1)), "embeddings.LayerNorm")]
        heads = self.config["num_attention_heads"]
        padding = (~present * -1e4).to(states.dtype).repeat_interleave(heads, 0)[:, None]
        for number, layer in enumerate(self.layers):
            project, merge, widen, narrow = layer.children()
            states, name = outputs[-1], f"encoder.layer.{number}"
            projected = project(states).view(texts, length, 3, heads, -1)
            query, key, value = projected.permute(2, 0, 3, 1, 4).flatten(1, 2)
            # Spelled out, as the fused kernel's backward pass is several times slower on a CPU.
            affinities = torch.baddbmm(padding, query, key.mT, alpha=query.shape[-1] ** -0.5)
            mixed = (affinities.softmax(-1) @ value).view(texts, heads, length, -1)
            mixed = merge(mixed.transpose(1, 2).reshape(states.shape))
            states = self._norm(states + self._drop(mixed), f"{name}.attention.output.LayerNorm")
            mixed = narrow(functional.gelu(widen(states)))
            outputs.append(self._norm(states + self._drop(mixed), f"{name}.output.LayerNorm"))
        return [outputs[layer] for layer in layers]

    def _drop(self, rows: Tensor) -> Tensor:
        return dropout(rows, self.dropout, self.training)

    def _norm(self, inputs: Tensor, name: str) -> Tensor:
        scale, bias = self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]
        return functional.layer_norm(
            inputs, scale.shape, scale, bias, self.config["layer_norm_eps"]
        )
