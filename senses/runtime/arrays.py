"""Array types, the kernel decorator, and sets of arrays cached on disk."""

import functools
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from senses.runtime import folders

Array = NDArray[Any]

_configuring = threading.Lock()


def kernel[Function: Callable[..., Any]](
    function: Function, inline: Literal["never", "always"] = "never"
) -> Function:
    """Compile with Numba, once an installation. Sums may be reordered, so that they vectorise."""
    from numba import njit
    from numba.core import config

    flags = {"reassoc", "contract", "arcp", "nsz"}
    # Numba looks only at a kernel's own file for changes, so the folder stands for all that it imports.
    folder = folders.kernels(function.__module__)
    compile = njit(
        cache=folder is not None, nogil=True, fastmath=flags, error_model="numpy", inline=inline
    )
    with (
        _configuring
    ):  # Numba reads the setting as it decorates; the program's own kernels keep theirs
        theirs, config.CACHE_DIR = config.CACHE_DIR, str(folder)  # type: ignore[attr-defined]
        try:
            compiled = compile(function)
        finally:
            config.CACHE_DIR = theirs  # type: ignore[attr-defined]
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile into each calling kernel, which spares counting references to its arrays."""
    return kernel(function, "always")


def unit(vectors: Array) -> Array:
    """Scale each row to length 1; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return cast(Array, vectors / np.maximum(lengths, 1e-20))


def offsets_of(lengths: Array) -> Array:
    """Turn n lengths into the n + 1 bounds of consecutive runs."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Array, ends: Array) -> Array:
    """Concatenate `arange(start, end)` for each pair."""
    offsets = offsets_of(ends - starts)
    return cast(Array, np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts))


def cached_arrays(folder: Path, compute: Callable[[], Mapping[str, Array]]) -> dict[str, Array]:
    """Compute named arrays once, and map them into memory, where processes share them."""

    def save(staging: Path) -> None:
        for name, array in compute().items():
            np.save(staging / name, array)

    return dict(_mapped(folders.built_once(folder, save)))


@functools.lru_cache(16)
def _mapped(folder: Path) -> dict[str, Array]:
    files = folder.glob("*.npy")
    # Copy-on-write, as Numba would compile each kernel a second time for read-only arrays.
    return {file.stem: np.asarray(np.load(file, mmap_mode="c")) for file in files}
