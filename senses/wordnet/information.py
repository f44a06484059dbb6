"""Information content from counts: those of an NLTK ic-*.dat file, or a job's own."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from senses.corpus.decoding import read_text
from senses.db.connection import Connection
from senses.db.copy import copy_rows
from senses.errors import InputError
from senses.wordnet import offsets, sources

_LINE = re.compile(r"(\d+)([nv])\s+(\d+(?:\.\d*)?(?:e[-+]?\d+)?)(\s+ROOT)?")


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
    query = """SELECT up.name, up.pos, c.count, up.id = y.id
               FROM senses._counts c JOIN senses.synset y ON y.id = c.synset
               JOIN senses.synset up ON up.id = ANY (y.ancestors) WHERE c.job = (SELECT senses._job_id(%s))"""
    counts: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for synset, pos, count, is_own in connection.execute(query, [job]):
        counts[synset] += count
        totals[pos] += count * is_own
    return _store(connection, name, counts, totals)


def _store(
    connection: Connection, name: str, counts: Mapping[str, float], totals: Mapping[str, float]
) -> int:
    if name in ("", "intrinsic"):
        raise InputError("Give the information content a name other than 'intrinsic'.")
    rows = [
        (name, id, max(-math.log(counts[synset] / totals[pos]), 0.0))
        for id, synset, pos in connection.execute("SELECT id, name, pos FROM senses.synset")
        if counts.get(synset) and totals[pos]
    ]
    if not rows:
        raise InputError("There are no counts of nouns or verbs to load.")
    with connection.transaction():
        if connection.execute(
            "SELECT FROM senses.information_content WHERE source = %s LIMIT 1", [name]
        ).rowcount:
            raise InputError(f"There is information content named {name!r}. Choose another --name.")
        copy_rows(connection, "information_content", ["source", "synset", "content"], rows)
    connection.execute("ANALYZE senses.information_content")
    return len(rows)
