"""BERT's forward pass in PyTorch, frozen, with a low-rank adapter on every linear layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from senses.encoders.checkpoints import Checkpoint
from senses.tuning.objective import dropout

_DROPOUT = 0.1


class AdaptedBert(nn.Module):
    def __init__(
        self, checkpoint: Checkpoint, rank: int, device: str, precision: torch.dtype
    ) -> None:
        super().__init__()
        self.config = checkpoint.config()
        self.frozen = {
            name: torch.as_tensor(value).to(device, precision)
            for name, value in checkpoint.weights().items()
        }
        self.adapters: dict[str, Tensor] = {}
        for name, matrix in self.frozen.items():
            if name.startswith("encoder.") and matrix.ndim == 2:
                outputs, inputs = matrix.shape
                layer = name.removesuffix(".weight")
                self.adapters[f"{layer}.down"] = nn.Parameter(
                    torch.randn(rank, inputs) / inputs**0.5
                )
                self.adapters[f"{layer}.up"] = nn.Parameter(torch.zeros(outputs, rank))
        self._registered = nn.ParameterList(self.adapters.values())

    def forward(self, pieces: Tensor, present: Tensor) -> Tensor:
        """Map (texts, length) pieces to their states; `present` is false for padding."""
        texts, length = pieces.shape
        states = self.frozen["embeddings.word_embeddings.weight"][pieces]
        states = states + self.frozen["embeddings.position_embeddings.weight"][:length]
        states = dropout(
            self._norm(states.flatten(0, 1), "embeddings.LayerNorm"), _DROPOUT, self.training
        )
        heads = self.config["num_attention_heads"]
        padding = (~present * -1e4).to(states.dtype).repeat_interleave(heads, 0)[:, None]
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            query, key, value = (
                self._linear(states, f"{layer}.attention.self.{name}")
                .view(texts, length, heads, -1)
                .transpose(1, 2)
                .flatten(0, 1)
                for name in ("query", "key", "value")
            )
            # Spelled out, as the fused kernel's backward pass is several times slower on a CPU.
            affinities = torch.baddbmm(padding, query, key.mT, alpha=query.shape[-1] ** -0.5)
            mixed = (affinities.softmax(-1) @ value).view(texts, heads, length, -1)
            mixed = self._linear(
                mixed.transpose(1, 2).reshape(states.shape), f"{layer}.attention.output.dense"
            )
            states = self._norm(
                states + dropout(mixed, _DROPOUT, self.training),
                f"{layer}.attention.output.LayerNorm",
            )
            wide = functional.gelu(self._linear(states, f"{layer}.intermediate.dense"))
            narrow = self._linear(wide, f"{layer}.output.dense")
            states = self._norm(
                states + dropout(narrow, _DROPOUT, self.training), f"{layer}.output.LayerNorm"
            )
        return states.view(texts, length, -1).float()

    def _linear(self, inputs: Tensor, name: str) -> Tensor:
        up, down = (self.adapters[f"{name}.{half}"].to(inputs.dtype) for half in ("up", "down"))
        plain = functional.linear(
            inputs, self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]
        )
        return plain.addmm_(inputs @ down.T, up.T)

    def _norm(self, inputs: Tensor, name: str) -> Tensor:
        scale, bias = self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]
        return functional.layer_norm(
            inputs, scale.shape, scale, bias, self.config["layer_norm_eps"]
        )
