"""Information content: WordNet's own, or from the counts of an NLTK ic-*.dat file or of a job."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from senses.corpus.decoding import read_text
from senses.db.connection import Connection, long_transaction
from senses.db.statements import statements
from senses.errors import InputError
from senses.wordnet import offsets, sources

_LINE = re.compile(r"(\d+)([nv])\s+(\d+(?:\.\d*)?(?:e[-+]?\d+)?)(\s+ROOT)?")
_SQL = statements("wordnet")


def from_file(connection: Connection, name: str, file: Path, edition: str) -> int:
    """Load a file, or one of NLTK's by its name, such as ic-brown.dat. Its counts are cumulative."""
    if not file.exists() and re.fullmatch(r"ic-[\w-]+\.dat", str(file)):
        file = sources.package("wordnet_ic") / file
    known = offsets.synsets_by_offset(connection, edition)
    counts: dict[str, float] = {}
    totals = {"n": 0.0, "v": 0.0}
    lines = matched = 0
    for number, line in enumerate(map(str.strip, read_text(file).splitlines()), 1):
        if match := _LINE.fullmatch(line):
            lines += 1
            totals[match[2]] += float(match[3]) if match[4] else 0
            if synset := known.get((int(match[1]), match[2])):
                matched += 1
                counts[synset] = max(counts.get(synset, 0), float(match[3]))
        elif line and not line.startswith("wnver"):
            raise InputError(
                f"{file}, line {number}, isn't an offset and a count, as in `1740n 1915712 ROOT`."
            )
    offsets.check_match(matched, lines, str(file), edition)
    return _store(connection, name, counts, totals)


def from_job(connection: Connection, name: str, job: str) -> int:
    """Count each use once for its synset and once for each ancestor, however many paths lead there."""
    counts: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for synset, pos, count, is_own in connection.execute(_SQL["counts_of_job"], [job]):
        counts[synset] += count
        totals[pos] += count * is_own
    return _store(connection, name, counts, totals)


def store_intrinsic(connection: Connection) -> None:
    """Count each synset once, as if a corpus used all of them alike."""
    rows = connection.execute(_SQL["subtree_sizes"])
    names, classes, counts = zip(*rows, strict=True)
    _store(connection, "intrinsic", dict(zip(names, counts, strict=True)), Counter(classes))


def _store(
    connection: Connection, name: str, counts: Mapping[str, float], totals: Mapping[str, float]
) -> int:
    """Store the content of every synset, and return how many were counted."""
    if not re.fullmatch(r"[^\x00-\x1f]{1,200}", name):
        raise InputError("Name the information content, in 1 to 200 characters.")

    def content(synset: str, pos: str) -> float:
        if pos not in "nv" or not counts.get(synset) or not totals[pos]:
            return math.inf
        return max(math.log(totals[pos] / counts[synset]), 0.0)

    with long_transaction(connection):
        connection.execute(_SQL["lock_contents"])  # no lexicon changes the synsets from here on
        contents = [content(*synset) for synset in connection.execute(_SQL["word_classes"])]
        if not (counted := sum(map(math.isfinite, contents))):
            raise InputError("There are no counts of nouns or verbs to load.")
        if connection.execute(_SQL["has_contents"], [name]).fetchall()[0][0]:
            raise InputError(f"There is information content named {name!r}. Choose another --name.")
        connection.execute(_SQL["insert_contents"], {"source": name, "contents": contents})
    connection.execute(_SQL["analyse_contents"])
    return counted
