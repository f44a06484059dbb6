"""Packages from conda-forge, which networks that reach only package mirrors can still get."""

import asyncio
import hashlib
import tempfile
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import rattler
from rattler.package_streaming import download_to_path

from senses.errors import SensesError

_CHANNELS = ["conda-forge"]


def install(specs: Sequence[str], prefix: Path, cache: Path) -> None:
    """Install packages and their dependencies below `prefix`."""

    async def run(scratch: Path) -> None:
        records = await rattler.solve(
            _CHANNELS,
            specs,
            gateway=rattler.Gateway(cache_dir=cache),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=scratch, show_progress=False)

    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        _wait(run(Path(scratch)), ", ".join(specs))


def download(spec: str, file: Path, cache: Path) -> None:
    """Save the archive of a package of data, which is the same on every platform."""

    async def run() -> None:
        found = await rattler.Gateway(cache_dir=cache).query(
            _CHANNELS, ["linux-64"], [spec], recursive=False
        )
        record = next(record for records in found for record in records)
        await download_to_path(rattler.Client(), record.url, file)
        with file.open("rb") as archive:
            if hashlib.file_digest(archive, "sha256").digest() != record.sha256:
                raise OSError("the download is damaged")

    _wait(run(), spec)


def _wait(task: Coroutine[Any, Any, None], what: str) -> None:
    """Run the task in a thread, since the caller may be inside an event loop already."""
    try:
        with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
            running = loop.create_task(task)
            try:
                thread.submit(loop.run_until_complete, running).result()
            finally:  # or Ctrl-C would wait for the end of the download
                loop.call_soon_threadsafe(running.cancel)
    except Exception as error:  # rattler's errors have no common root
        raise SensesError(f"Can't get {what} from conda-forge: {error}") from error
