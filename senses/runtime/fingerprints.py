"""Digests of this package's own code, which key whatever that code computes and keeps."""

import functools
import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).parent.parent

_IMPORT = re.compile(rb"from senses\.([\w.]+) import (\([^)]*\)|.*)")
_STATEMENTS = re.compile(rb'statements\("(\w+)"\)')
_DATA = re.compile(rb'"(\w+\.(?:sql|txt))"')
# These carry data about and decide none of it, so editing them should rebuild nothing.
_PLUMBING = re.compile(r"errors|results|corpus\..*|db\.(?!copy$).*|runtime\.(?!arrays$).*")


@functools.cache
def fingerprint(*patterns: str) -> str:
    """Digest the package's files that match glob patterns, and all that they import and read."""
    pending = [file for pattern in patterns for file in PACKAGE.glob(pattern)]
    digests: dict[Path, bytes] = {}
    while pending:
        if (file := pending.pop()) not in digests:
            digests[file], used = _read(file)
            pending += used
    # Python's version decides Unicode's, and so which characters are letters.
    parts = [repr(sys.version_info[:2]).encode(), *sorted(digests.values())]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@functools.cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    content = file.read_bytes()
    mentioned = _mentioned(content, file.parent) if file.suffix == ".py" else ()
    return hashlib.sha256(content).digest(), [path for path in mentioned if path.is_file()]


def _mentioned(source: bytes, folder: Path) -> Iterator[Path]:
    """Yield the files that a module may use. Parsing it would slow short commands down."""
    for name in _DATA.findall(source):
        yield from (folder / name.decode(), PACKAGE / "db/sql" / name.decode())
    for topic in _STATEMENTS.findall(source):
        yield PACKAGE / f"db/statements/{topic.decode()}.sql"
    for origin, names in _IMPORT.findall(source):
        modules = [origin.decode()]
        if (PACKAGE / modules[0].replace(".", "/")).is_dir():
            modules = [f"{modules[0]}.{name}" for name in re.findall(r"\w+", names.decode())]
            modules.append(f"{origin.decode()}.__init__")
        for module in modules:
            if not _PLUMBING.fullmatch(module):
                yield PACKAGE / f"{module.replace('.', '/')}.py"
                yield PACKAGE / module.replace(".", "/") / "__init__.py"
