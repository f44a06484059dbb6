"""The shipped word lists and weights. `senses tune` rebuilds the weights."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from senses.errors import InputError
from senses.runtime.arrays import Array

FOLDER = Path(__file__).parent


def word_list(name: str) -> list[str]:
    lines = (FOLDER / f"{name}.txt").read_text("utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


@cache
def stop_words() -> tuple[str, ...]:
    """Return the default stop list of MSSA, of training on words, and of queries."""
    return tuple(sorted({*word_list("function_words"), *word_list("auxiliaries")}))


@dataclass(frozen=True)
class Weights:
    """A safetensors file's content, which can travel to workers that lack the file."""

    content: bytes

    @classmethod
    def shipped(cls, method: str) -> "Weights":
        return cls((FOLDER / f"{method}.safetensors").read_bytes())

    @classmethod
    def read(cls, file: Path, method: str) -> "Weights":
        weights = cls(file.read_bytes())
        try:
            made_for = weights.settings["method"]
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"{file} wasn't written by `senses tune`.") from error
        if made_for != method:
            raise InputError(f"{file} holds weights for {made_for}, not for {method}.")
        return weights

    @classmethod
    def of(cls, arrays: Mapping[str, Array], **settings: Any) -> "Weights":
        stored = {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()}
        stored["settings"] = np.frombuffer(json.dumps(settings).encode(), np.uint8)
        return cls(safetensors.numpy.save(stored))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def settings(self) -> dict[str, Any]:
        return dict(json.loads(safetensors.numpy.load(self.content)["settings"].tobytes()))

    def arrays(self) -> dict[str, Array]:
        stored = safetensors.numpy.load(self.content)
        return {name: stored[name].astype(np.float32) for name in stored if name != "settings"}
