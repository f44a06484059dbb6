"""Where the embedded server, downloads and derived files live."""

import functools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from senses.errors import InputError

# What a method's tables derive from, besides the store: code, word lists, and the store's SQL.
# The revisions lie inside an installed package, and beside it in a checkout.
_TABLES = (
    *("tagging/*.py", "wsd/weights/*.txt", "db/sql/0[1-4]_*.sql"),
    *("migrations/versions/*.py", "../migrations/versions/*.py"),
)
_PASSING_KEPT = 4


def is_root() -> bool:
    return os.geteuid() == 0


def home() -> Path:
    """Return the folder of the embedded server."""
    if named := os.environ.get("SENSES_HOME"):
        return Path(named).expanduser().resolve()
    if is_root():  # the server's own user couldn't reach a folder below /root
        return Path("/var/lib/senses").resolve()
    from platformdirs import user_data_path

    folder = user_data_path("senses")
    if not folder.is_absolute():  # "~" stands for nothing
        raise InputError("This user has no home folder. Set SENSES_HOME to a writable folder.")
    return folder.resolve()


def cache() -> Path:
    """Return the folder of files that can be downloaded or computed again."""
    named = os.environ.get("SENSES_CACHE")
    return Path(named).expanduser().resolve() if named else home() / "cache"


def derived(name: str, sources: tuple[str, ...] = _TABLES) -> Path:
    """Return the place of something that is computed once and kept.

    The name must tell apart all the data that it derives from. The code is told apart here: it is
    the package's files that match `sources`, and what they import.
    """
    from senses.runtime import generations

    place = _generation(cache(), sources) / name
    generations.mark_used(place)
    return place


def passing(name: str) -> Path:
    """Return a place like `derived`'s, of which only the few that were last used are kept."""
    from senses.runtime import generations

    place = derived("passing") / name
    if not place.exists():
        make_folder(place)
        with suppress(OSError):  # another process may be removing them too
            for old in sorted(place.parent.iterdir(), key=os.path.getmtime)[:-_PASSING_KEPT]:
                generations.remove(old)
    generations.mark_used(place)
    return place


@functools.cache
def _generation(root: Path, sources: tuple[str, ...]) -> Path:
    from senses.runtime import fingerprints, generations

    generations.remove(root / "derived-0.1.0")  # that release had one folder, and removed nothing
    try:
        make_folder(root / "derived")
        kind = Path(sources[0]).parts[0]
        return generations.held(root / "derived", kind, fingerprints.fingerprint(*sources))
    except OSError as error:
        raise InputError(
            f"Can't keep tables in {root}: {error.strerror}. Set SENSES_CACHE to a writable folder."
        ) from error


@functools.cache
def kernels(module: str) -> Path | None:
    """Return a writable folder, if there is one, for the machine code of a module's kernels.

    It lies in NUMBA_CACHE_DIR, else beside the package's bytecode or, in a read-only
    installation, in the cache.
    """
    from senses.runtime.fingerprints import PACKAGE, fingerprint
    from senses.runtime.generations import held

    source = "/".join(module.split(".")[1:]) + ".py"
    usual = Path(os.environ.get("NUMBA_CACHE_DIR") or PACKAGE / "__pycache__")
    for in_cache in (False, True):
        with suppress(OSError, InputError):
            make_folder(root := (cache() if in_cache else usual) / "kernels")
            if os.access(root, os.W_OK):
                return held(root, module, fingerprint(source))
    return None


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
