"""The loop of gradient descent, which saves its state so that a stopped run goes on."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from senses.runtime.folders import replacing
from senses.runtime.progress import Progress

_SAVE_EVERY = 60  # seconds
_WARM_UP = 0.04  # of the steps


def descend[Step](
    network: nn.Module,
    groups: list[dict[str, Any]],
    loss: Callable[[Step], Tensor],
    steps: Sequence[Step],
    *,
    pace: float,
    state: Path,
    progress: Progress,
) -> None:
    """Take the steps that the file `state` hasn't seen. `pace` scales the groups' learning rates."""
    optimiser = torch.optim.AdamW(groups, weight_decay=0, betas=(0.9, 0.98), fused=True)
    rates, first = [group["lr"] * pace for group in optimiser.param_groups], 0
    if state.exists():
        saved = torch.load(state)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
    network.train()
    due = time.monotonic() + _SAVE_EVERY
    for step in range(first, len(steps)):
        torch.manual_seed(step)  # so that a run that goes on equals an unbroken one
        share = min((step + 1) / (_WARM_UP * len(steps) + 1), 1 - step / len(steps))
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * share
        optimiser.zero_grad()
        loss(steps[step]).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        if time.monotonic() > due or step + 1 == len(steps):
            saved = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with replacing(state) as staging:
                torch.save(saved | {"step": step + 1}, staging)
            due = time.monotonic() + _SAVE_EVERY
        progress("Tuning", step + 1, len(steps))
    network.eval()
