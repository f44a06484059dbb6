"""Large cached arrays with a few rows changed or added, without a copy of the rest."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from senses.runtime.arrays import Array, cached_arrays

_PLACES = ":places"


class Patch(NamedTuple):
    places: Array  # may lie past the array's end
    rows: Array


def as_arrays(patches: Mapping[str, Patch]) -> dict[str, Array]:
    """Name patches' arrays, for `cached_arrays` to keep."""
    places = {name + _PLACES: patch.places for name, patch in patches.items()}
    return places | {name: patch.rows for name, patch in patches.items()}


@functools.lru_cache(8)
def patched(folder: Path, patches: Path) -> Mapping[str, Array]:
    """Apply the patches that are cached in one folder to the arrays that are cached in another."""
    arrays, changes = cached_arrays(folder, dict), cached_arrays(patches, dict)
    for name in changes.keys() & arrays.keys():
        patch = Patch(changes[name + _PLACES], changes[name])
        arrays[name] = _applied(folder / f"{name}.npy", patch)
    return arrays


def _applied(file: Path, patch: Patch) -> Array:
    """Map the file copy-on-write, so that processes go on sharing all but the patched pages.

    New rows need room, which a hole at the file's end gives. NumPy reads no further than its data.
    """
    stored = np.load(file, mmap_mode="r")
    rows = max(len(stored), patch.places.max(initial=-1) + 1)
    size = stored.offset + rows * stored.strides[0]
    if file.stat().st_size < size:
        with file.open("r+b") as stream:
            os.pwrite(stream.fileno(), b"\0", size - 1)  # truncating could undo another's growth
    shape = (rows, *stored.shape[1:])
    array = np.asarray(np.memmap(file, stored.dtype, "c", stored.offset, shape))
    array[patch.places] = patch.rows
    return array
