"""Splitting CSV and TSV into rows, so that a stray quote costs one line at most."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from senses.corpus import headers, records
from senses.corpus.decoding import Text
from senses.corpus.documents import LONGEST_DOCUMENT, ReadOptions, UnreadableError
from senses.corpus.headers import Row
from senses.corpus.records import Record

_QUOTING_WITHIN = 2000  # lines, from the first quote
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n])"((?:[^"]++|"")*+)"(?![^\t\r\n])')


class _Shape(NamedTuple):
    delimiter: str
    width: int  # the header's cells
    is_spaced: bool  # a space follows each delimiter
    named: int  # those up to the last that isn't empty


def read(text: Text, options: ReadOptions, *, is_ragged: bool = False) -> Iterator[Record]:
    csv.field_size_limit(LONGEST_DOCUMENT)
    lines = text.lines()
    # Of a live stream, only the lines that have arrived may be looked at.
    arrived = max(text.opening.count("\n"), 1) if text.is_live else records.SAMPLE
    head = list(islice(lines, arrived))
    lines = chain(head, lines)
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):
        next(lines)
        lines, head[0] = chain(["\n"], lines), "\n"
        delimiters = declared[1]
    else:
        delimiters = {"csv": ",;\t|", "tsv": "\t,;|"}.get(str(options.format), "\t")
    shape = _shape(head, delimiters, options)
    if options.format == "plain-tsv":
        rows = _plain(lines)
    elif shape.delimiter == "\t" and options.format != "quoted-tsv":
        rows = _either(lines, shape, len(head) if text.is_live else None)
    else:
        rows = _quoted(lines, shape)
    ahead = len(_rough_rows(head, shape.delimiter)) if text.is_live else records.SAMPLE
    return headers.named(rows, options, ahead=ahead, is_ragged=is_ragged)


def _rough_rows(head: Sequence[str], delimiter: str) -> list[list[str]]:
    return list(csv.reader(head, delimiter=delimiter))


def _shape(head: Sequence[str], delimiters: str, options: ReadOptions) -> _Shape:
    """Choose the delimiter that shows the text's heading, or else splits most rows alike."""
    wanted = [options.text_field] if options.text_field else records.TEXT_FIELDS

    def judged(delimiter: str) -> tuple[tuple[int, ...], _Shape]:
        rows = _rough_rows(head, delimiter) or [[]]
        table = [[cell.strip() for cell in row] for row in rows]
        start = headers.header_row(table, options)
        header = table[start]
        is_named = bool(records.matches(header, wanted))
        is_regular = 2 * sum(len(row) == len(header) for row in table) > sum(map(any, table))
        merit = (is_named, is_named and -start, is_regular, len(header) > 1, -start, len(header))
        is_spaced = len(header) > 1 and all(cell.startswith(" ") for cell in rows[start][1:])
        return merit, _Shape(delimiter, len(header), is_spaced, headers.width_of(header))

    return max(map(judged, delimiters), key=lambda pair: pair[0])[1]


def _split(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")


def _plain(lines: Iterator[str], first: int = 1) -> Iterator[Row]:
    return enumerate(map(_split, lines), first)


def _quoted(
    lines: Iterator[str], shape: _Shape, first: int = 1, *, is_guess: bool = False
) -> Iterator[Row]:
    """Read RFC 4180's rows. When one breaks, its first line fails and the others are read again."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while again:
            # Only the last of these may open a quote anew, which keeps the work linear.
            if taken and len(again) > 1:
                return
            taken.append(again.popleft())
            yield taken[-1]
        for line in lines:
            taken.append(line)
            yield line

    number = first
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=shape.delimiter, skipinitialspace=shape.is_spaced, strict=True
            ):
                if len(taken) > 1:
                    is_glued = is_guess and _are_rows(taken, shape.width)
                    fits = len(cells) >= shape.named and not any(cells[shape.named :])
                    is_title = number == 1 and not any(cells[1:])
                    if is_glued or not (fits or is_title):
                        raise csv.Error("a quote runs on into other rows")
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            is_plain = is_guess and len(_split(taken[0])) == shape.width
            yield number, _split(taken[0]) if is_plain else f"has broken quotes: {error}"
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _are_rows(lines: Sequence[str], width: int) -> bool:
    """Tell rows of plain TSV that lie between two stray quotes from a cell of several lines."""
    widths = [line.count("\t") + 1 for line in lines if not line.isspace()]
    is_escaped = any('""' in line for line in lines)
    return width > 1 and not is_escaped and 3 * widths.count(width) > 2 * len(widths)


def _either(lines: Iterator[str], shape: _Shape, arrived: int | None) -> Iterator[Row]:
    """Spreadsheets quote TSV as they do CSV, and programs don't. Until a quote, the two agree."""
    for number, line in enumerate(lines, 1):
        if '"' not in line:
            yield number, _split(line)
            continue
        ahead = _QUOTING_WITHIN if arrived is None else max(arrived - number, 0)
        sample = [line, *islice(lines, ahead)]
        if len(sample) == 1 and _opens_quote(line):
            sample += islice(lines, 1)
        if _is_quoted(sample, shape.width, number):
            yield from _quoted(chain(sample, lines), shape, number, is_guess=True)
        else:
            yield from _plain(chain(sample, lines), number)


def _opens_quote(line: str) -> bool:
    return any(cell.startswith('"') and cell.count('"') % 2 for cell in _split(line))


def _is_quoted(sample: list[str], width: int, first: int) -> bool:
    text = "".join(sample)
    cells = _QUOTED_CELL.findall(text)
    bare_quotes = _QUOTED_CELL.sub("", text).count('"')
    # A sample may end within a cell.
    is_well_formed = bare_quotes == 0 or (
        len(sample) > _QUOTING_WITHIN and 100 * bare_quotes < len(cells)
    )
    is_regular = all(line.isspace() or len(_split(line)) == width for line in sample)
    if is_regular and any("\t" in cell for cell in cells):
        return False  # the quotes pair up only by chance, across cells
    if is_well_formed and (first == 1 or any('""' in cell for cell in cells)):
        return True
    if not is_regular:
        # Lines of other widths are parts of quoted cells, unless the quotes are plainly prose.
        return len(cells) >= bare_quotes // 4
    if is_well_formed and width == 1 and any("\n" in cell for cell in cells):
        raise UnreadableError(
            "may have a cell of several lines; pass --format quoted-tsv or --format plain-tsv",
            first,
        )
    return is_well_formed and all("," in cell for cell in cells)  # why else would Excel quote
