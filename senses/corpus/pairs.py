"""Files of word pairs, with or without scores, in the shapes that they circulate in."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from senses.corpus.decoding import read_text
from senses.errors import InputError
from senses.results import Pair

_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?%?", re.IGNORECASE)
_HEADING = re.compile(
    r"(?i)(word|w|synset|term|lemma|concept|item|sense)[ _]?[12ab]|[ab]|first|second|left|right"
)
# A column's name is no missing value, and doesn't end in a number.
_LABEL = re.compile(r"(?i)(?!(nan|n/?a|inf|infinity|null|none)$)[^\W\d](?!.* [\d.,]+$).*")
_TAGGED = re.compile(r"(.+)-([nvjar])")  # MEN's "berry-n"
_POS = {"n": "n", "v": "v", "a": "a", "j": "a", "r": "r"}
_CONTEXT = "<b>"


class RatedPair(NamedTuple):
    pair: Pair
    score: float | None
    pos: str | None  # the part of speech of both words, where the file gives one


def read_pairs(path: Path, *, encoding: str | None = None, scored: bool = False) -> list[RatedPair]:
    """Find the columns by their content: two of words, and the first of numbers after them."""
    numbered = enumerate(read_text(path, encoding).replace("\u00a0", " ").splitlines(), 1)
    lines = {
        n: line
        for n, line in numbered
        if line.strip(' \t,;"') and not line.startswith(("#", "sep="))
    }
    rows = _split(lines)
    width = Counter(map(len, rows.values())).most_common(1)[0][0] if rows else 0
    sample = [row for row in rows.values() if len(row) == width][-200:]
    kinds = [_kind([row[column] for row in sample]) for column in range(width)]
    words, tags, contexts = (
        [i for i, kind in enumerate(kinds) if kind == name] for name in ("word", "pos", "context")
    )
    if len(words) < 2:
        raise InputError(
            f"{path} has no two columns of words. Write a pair a line, as in `dog,cat`."
        )
    numbers = [i for i, kind in enumerate(kinds) if kind == "number"]
    score = next((i for i in numbers if i > words[1]), numbers[-1] if numbers and scored else None)
    if scored and score is None:
        raise InputError(f"{path} has no column of scores. Write `word,word,score` on each line.")
    needed = max(words[1], score or 0, *tags, *contexts) + 1
    pairs: list[RatedPair] = []
    has_header = False
    for number, row in rows.items():
        whole = needed <= len(row) <= width and row[words[0]] and row[words[1]]
        if not pairs and not has_header:  # only a title and a header may come before the pairs
            if score is None:
                has_header = bool(whole) and all(_HEADING.fullmatch(row[i]) for i in words[:2])
            else:
                has_header = len(row) > score and bool(_LABEL.fullmatch(row[score]))
            if has_header or (not whole and _is_title(row, lines[number])):
                continue
        if not whole or (score is not None and not _NUMBER.fullmatch(row[score])):
            expected = "two words" if score is None else "two words and a score"
            raise InputError(f"{path}, line {number}, isn't {expected} like the others.")
        pairs.append(_rated(row, words[:2], tags, contexts, score))
    if not pairs:
        raise InputError(f"{path} has no pairs.")
    if all(_TAGGED.fullmatch(word) for rated in pairs for word in rated.pair[:2]):
        return [_untagged(rated) for rated in pairs]
    return pairs


def _is_title(row: list[str], line: str) -> bool:
    """Tell a title from a first pair that lacks a field."""
    return len(row) < 2 or len(line.split()) > 2 + line.count("\t")


def _split(lines: dict[int, str]) -> dict[int, list[str]]:
    """Split at the first of tab, semicolon, comma and bar that most lines have; else at spaces."""
    delimiter = next(
        (d for d in "\t;,|" if 2 * sum(d in line for line in lines.values()) > len(lines)), " "
    )
    if delimiter == "," and all(
        re.fullmatch(r"[^,]+ [^,]+ \d+(,\d+)?\s*", line) for line in lines.values()
    ):
        delimiter = " "  # decimal commas
    rows = {}
    for number, line in lines.items():
        if delimiter == "\t":  # SCWS has quotes that open and never close
            cells = [
                cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
                for cell in line.split("\t")
            ]
        else:
            cells = next(csv.reader([line.strip()], delimiter=delimiter, skipinitialspace=True))
        if delimiter != "\t" and line.count('"') % 2:
            cells = ["", "", line]  # a quoted line break: no word has one
        rows[number] = [cell.strip() for cell in cells]
        while rows[number] and not rows[number][-1]:
            rows[number].pop()
    return rows


def _kind(cells: list[str]) -> str:
    def mostly(holds: list[bool]) -> bool:
        return 2 * sum(holds) >= len(cells)

    if mostly([bool(_NUMBER.fullmatch(cell)) for cell in cells]):
        return "number"
    if mostly([_CONTEXT in cell for cell in cells]):
        return "context"
    if sum(cell.lower() in _POS for cell in cells) >= max(len(cells) - 1, 2):
        return "pos"
    return "word" if mostly([bool(cell) for cell in cells]) else "blank"


def _rated(
    row: list[str], words: list[int], tags: list[int], contexts: list[int], score: int | None
) -> RatedPair:
    classes = {_POS.get(row[i].lower()) for i in tags}
    value = (
        None if score is None else float(row[score].replace(",", ".").replace("−", "-").rstrip("%"))
    )
    return RatedPair(
        Pair(*(row[i] for i in words + contexts[:2])),
        value,
        classes.pop() if len(classes) == 1 else None,
    )


def _untagged(rated: RatedPair) -> RatedPair:
    a, b = rated.pair[:2]
    return RatedPair(Pair(a[:-2], b[:-2]), rated.score, _POS[a[-1]] if a[-1] == b[-1] else None)
