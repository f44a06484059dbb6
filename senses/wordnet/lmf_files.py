"""Opening a WN-LMF file, the XML in which today's wordnets are published, with `wn`."""

import re
import tempfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from senses.corpus import decoding
from senses.errors import InputError

if TYPE_CHECKING:
    from wn.lmf import Lexicon, LexiconExtension, Synset

_ROOT = re.compile(r"<LexicalResource\b")
_VERSION = re.compile(r"WN-LMF-(?:relaxed-)?(\d+\.\d+)\.")
_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "https://globalwordnet.github.io/schemas/WN-LMF-{}.dtd">
"""
_OPENING_LINES = 1000


def is_lmf(path: Path) -> bool:
    with decoding.opened(path) as raw:
        return any(map(_ROOT.search, islice(decoding.checked_lines(raw), _OPENING_LINES)))


def read_lexicons(path: Path) -> list[Lexicon | LexiconExtension]:
    """Read a file, which may be compressed, as `wn.lmf.load` does."""
    from wn import lmf

    with decoding.opened(path) as raw, tempfile.NamedTemporaryFile("w", encoding="utf-8") as copy:
        copy.writelines(_with_usual_header(decoding.checked_lines(raw), path))
        copy.flush()
        try:
            return lmf.load(copy.name, progress_handler=None)["lexicons"]
        except (lmf.LMFError, AssertionError, ValueError) as error:
            cause = str(error.__cause__ or error) or "an element lacks an attribute that it needs"
            raise InputError(f"{path} isn't valid WN-LMF: {cause}.") from error


def interlingual_number(synset: Synset) -> int | None:
    """Return 46360 for i46360. A synset may have no id, or "in" to ask for one."""
    return int(synset["ili"][1:]) if re.fullmatch("i[0-9]{1,9}", synset.get("ili", "")) else None


def _with_usual_header(lines: Iterator[str], path: Path) -> Iterator[str]:
    """`wn` wants its two first lines letter for letter, and many tools write them otherwise."""
    from wn import lmf

    opening = "".join(islice(lines, _OPENING_LINES))
    if not (root := _ROOT.search(opening)):
        raise InputError(f"{path} is no WN-LMF file: it doesn't open with <LexicalResource>.")
    prolog = opening[: root.start()]
    if "<!ENTITY" in prolog:
        raise InputError(f"{path} declares XML entities of its own, which `wn` can't read.")
    version = named[1] if (named := _VERSION.search(prolog)) else max(lmf.SUPPORTED_VERSIONS)
    if version not in lmf.SUPPORTED_VERSIONS:
        raise InputError(f"{path} is in WN-LMF {version}. Upgrade the package `wn` to read it.")
    blank_lines = "\n" * (prolog.count("\n") - 2)  # so that an error names the right line
    return chain([_HEADER.format(version), blank_lines, opening[root.start() :]], lines)
