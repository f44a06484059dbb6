"""Where the embedded server, downloads and derived files live."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from senses import __version__
from senses.errors import InputError


def is_root() -> bool:
    return os.geteuid() == 0


def home() -> Path:
    """Return the folder of the embedded server."""
    if named := os.environ.get("SENSES_HOME"):
        return Path(named).expanduser().resolve()
    if is_root():  # the server's own user couldn't reach a folder below /root
        return Path("/var/lib/senses")
    from platformdirs import user_data_path

    return user_data_path("senses")


def cache() -> Path:
    """Return the folder of files that can be downloaded or computed again."""
    named = os.environ.get("SENSES_CACHE")
    return Path(named).expanduser().resolve() if named else home() / "cache"


def derived(name: str) -> Path:
    """Return the place of something that this release computes once and keeps."""
    return cache() / f"derived-{__version__}" / name


def make_folder(folder: Path) -> None:
    """Create a folder and its missing parents, enterable by the server's user under any umask."""
    for path in [*reversed(folder.parents), folder]:
        if not path.exists():
            path.mkdir(exist_ok=True)
            path.chmod(0o755)


def built_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """Return `folder`, first filling it with `build` if it is absent. It appears whole or not."""
    if folder.exists():
        return folder
    from filelock import FileLock

    make_folder(folder.parent)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not folder.exists():
            prefix = f".{folder.name}.part-"
            for abandoned in folder.parent.glob(f"{prefix}*"):
                shutil.rmtree(abandoned)
            with tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent) as staging:
                build(Path(staging))
                Path(staging).rename(folder)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a place to write, which becomes `path` only if the block ends well."""
    if path.exists() and not path.is_file() and not path.is_dir():  # a pipe or a device
        yield path
        return
    path = path.resolve()
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Can't write {path}: it must name a file in a folder that exists.")
    with tempfile.TemporaryDirectory(prefix=".senses-", dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        if path.exists():
            shutil.copymode(path, Path(scratch, path.name))
        Path(scratch, path.name).replace(path)
