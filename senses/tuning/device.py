"""Where tuning runs: on a CUDA GPU if there is one, and in bfloat16 where that is quicker."""

import functools

import torch
from torch import Tensor, nn

from senses.runtime.arrays import Array


@functools.cache
def has_gpu() -> bool:
    return torch.cuda.is_available()


def device() -> str:
    return "cuda" if has_gpu() else "cpu"


@functools.cache
def precision() -> torch.dtype:
    is_quick = (
        torch.cuda.is_bf16_supported() if has_gpu() else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.bfloat16 if is_quick else torch.float32


def tensor(array: Array) -> Tensor:
    """Hand a step's array to the device, without waiting for the step before."""
    given = torch.as_tensor(array)
    return given.pin_memory().cuda(non_blocking=True) if has_gpu() else given


def dropout(rows: Tensor, share: float, training: bool) -> Tensor:
    """Drop out. On a CPU the rows share a few masks, as drawing them is slow there."""
    if not training or not share:
        return rows
    if rows.is_cuda:
        return nn.functional.dropout(rows, share)
    masks = nn.functional.dropout(rows.new_ones(61, rows.shape[1]), share)
    return rows * masks[torch.randint(len(masks), rows.shape[:1])]
