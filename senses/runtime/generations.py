"""Folders for what one state of the code has computed, and the removal of those that are over.

A process holds a shared lock on each such folder that it uses, until it ends. Only a folder that
nobody holds is removed: at once if this installation's code has changed since, and otherwise after
a month without use, as another installation may share the cache.
"""

import fcntl
import functools
import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from senses.runtime.fingerprints import PACKAGE

_INSTALLATION = hashlib.sha256(os.fsencode(PACKAGE)).hexdigest()[:8]
_KEPT_UNUSED = 30 * 24 * 3600  # seconds


@functools.cache
def held(root: Path, kind: str, fingerprint: str) -> Path:
    """Return the folder in `root` for a kind of thing, and keep it for as long as this process lives."""
    family = f"{kind}-{_INSTALLATION}-"
    folder = root / f"{family}{fingerprint}"
    with suppress(OSError):  # the cache may be new, or read-only
        for other in root.iterdir():
            if other == folder:
                _remove_unused_parts(folder)
            elif other.name.startswith((family, ".")) or _is_unused(other):
                remove(other)
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            descriptor = os.open(folder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            if folder.exists() and os.path.samestat(os.fstat(descriptor), folder.stat()):
                mark_used(folder)
                return folder
            os.close(descriptor)  # another process removed it before we had the lock


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def remove(folder: Path) -> None:
    """Remove a folder unless a process holds it. It is hidden first, so that none finds it half gone."""
    with suppress(OSError), _alone(folder):
        shutil.rmtree(folder.rename(folder.with_name(f".{time.time_ns()}.old")))


def _remove_unused_parts(folder: Path) -> None:
    """Remove the tables of stores, encoders and weights that are no longer asked for."""
    if unused := [part for part in folder.iterdir() if part.is_dir() and _is_unused(part)]:
        with suppress(OSError), _alone(folder):
            for part in unused:
                remove(part)


def _is_unused(path: Path) -> bool:
    return path.stat().st_mtime < time.time() - _KEPT_UNUSED


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    """Lock a folder against every other process, or raise `BlockingIOError`."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
