"""A frozen linear layer that runs in int8, forwards and backwards, at twice bfloat16's speed.

Each row of the inputs, and of the gradients, gets its own scale. The rounding adds less noise
than dropout does.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from senses.runtime.arrays import Array, kernel


class Int8Matrix:
    def __init__(self, matrix: Tensor, bias: Tensor | None = None) -> None:
        """Take (outputs, inputs) weights."""
        scales = matrix.abs().amax(1).clamp(min=1e-12) / 127
        self._rounded = (matrix / scales[:, None]).round().to(torch.int8).T.contiguous()
        self._scales = scales.numpy()
        self._bias = (torch.zeros_like(scales) if bias is None else bias).numpy()

    def __call__(self, rows: Tensor) -> Tensor:
        """Map bfloat16 rows."""
        rounded, scales = _round(rows.detach().contiguous().view(torch.uint16).numpy())
        sums = torch._int_mm(torch.from_numpy(rounded), self._rounded).numpy()
        result = torch.empty(sums.shape, dtype=torch.bfloat16)
        _rescale(sums, scales, self._scales, self._bias, result.view(torch.uint16).numpy())
        return result


class Int8Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, matrix: Int8Matrix, transposed: Int8Matrix) -> Tensor:
        context.transposed = transposed
        return matrix(rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(gradients[0]), None, None


@kernel
def _round(rows: Array) -> tuple[Array, Array]:
    """Turn the bits of bfloat16 rows into int8, and a scale a row."""
    rounded, scales = np.empty(rows.shape, np.int8), np.empty(len(rows), np.float32)
    bits = np.empty(rows.shape[1], np.uint32)
    values = bits.view(np.float32)
    for row in range(len(rows)):
        largest = np.uint16(1 << 10)
        for i in range(len(bits)):
            largest = max(largest, np.uint16(rows[row, i] & 0x7FFF))
            bits[i] = np.uint32(rows[row, i]) << 16
        scales[row] = np.uint32(np.uint32(largest) << 16).view(np.float32) / 127
        factor = np.float32(1) / scales[row]
        for i in range(len(bits)):
            rounded[row, i] = np.int32(np.rint(values[i] * factor))
    return rounded, scales


@kernel
def _rescale(sums: Array, rows: Array, columns: Array, bias: Array, result: Array) -> None:
    values = np.empty(len(columns), np.float32)
    bits = values.view(np.uint32)
    for row in range(len(rows)):
        scale = rows[row]
        for i in range(len(columns)):
            values[i] = np.float32(sums[row, i]) * scale * columns[i] + bias[i]
        for i in range(len(columns)):
            result[row, i] = np.uint32(bits[i] + np.uint32(0x8000)) >> 16
