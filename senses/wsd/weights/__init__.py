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
_STEPS = ":steps"  # ends the name of the array that says what one unit of each row is worth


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
    def shipped(cls, method: str) -> Weights:
        return cls((FOLDER / f"{method}.safetensors").read_bytes())

    @classmethod
    def read(cls, file: Path, method: str) -> Weights:
        try:
            weights = cls(file.read_bytes())
            made_for = weights.settings["method"]
        except OSError as error:
            raise InputError(f"Can't read {file}: {error.strerror}.") from error
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"{file} wasn't written by `senses tune`.") from error
        if made_for != method:
            raise InputError(f"{file} holds weights for {made_for}, not for {method}.")
        return weights

    @classmethod
    def of(cls, arrays: Mapping[str, Array], **settings: Any) -> Weights:
        """Store numbers in half precision, and changes to an encoder's matrices in one byte each."""
        stored: dict[str, Array] = {}
        stored["settings"] = np.frombuffer(json.dumps(settings).encode(), np.uint8)
        for name, array in arrays.items():
            if name.endswith(".change") and array.ndim == 2:
                steps = np.maximum(np.abs(array).max(axis=1, keepdims=True), 1e-9) / 127
                stored[name + _STEPS], array = steps, np.rint(array / steps).astype(np.int8)
            kind = np.float16 if array.dtype.kind == "f" else array.dtype
            stored[name] = np.ascontiguousarray(array, kind)
        return cls(safetensors.numpy.save(stored))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def settings(self) -> dict[str, Any]:
        return dict(json.loads(safetensors.numpy.load(self.content)["settings"].tobytes()))

    def arrays(self) -> dict[str, Array]:
        """Return numbers as float32, and text as its bytes."""
        stored = safetensors.numpy.load(self.content)
        return {
            name: array
            if array.dtype == np.uint8
            else array.astype(np.float32) * stored.get(name + _STEPS, 1)
            for name, array in stored.items()
            if name != "settings" and not name.endswith(_STEPS)
        }
