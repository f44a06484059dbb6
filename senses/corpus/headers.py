"""Naming a table's cells by its header: the first row below any title."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from senses.corpus import records
from senses.corpus.decoding import MARK, UNDECODABLE
from senses.corpus.documents import ReadOptions, UnreadableError
from senses.corpus.records import ID_FIELDS, NUMBER_OR_DATE, TEXT_FIELDS, Broken, Record

Row = tuple[int, list[Any] | str]
"""A line number, with the cells or the reason why they can't be read."""

_MOST_TITLES = 20  # rows
_LONGEST_HEADING = 3  # words
_PROSE_HEADING = re.compile(
    r"(?i)(\w+[ _])?(text|review|comment|tweet|message|abstract|description|summary|note|"
    r"feedback|response|answer|post|quote|headline)s?([ _](text|body))?"
)
_NUMBERED = re.compile(r"column[1-9]\d*")
_REMEDY = "pass --text-field with the text's heading or, if there is no header, as in column2"


def named(
    rows: Iterator[Row],
    options: ReadOptions,
    *,
    ahead: int = records.SAMPLE,
    is_ragged: bool = False,
) -> Iterator[Record]:
    """Yield a record a row. `ahead` rows may be waited for; ragged ones may end early."""
    sample = list(islice(rows, ahead))
    while len(sample) <= _MOST_TITLES and not _suffices(sample, options):
        if not (more := list(islice(rows, 1))):
            break
        sample += more
    table = [[str(cell).strip() for cell in _cells(row)] for row in sample]
    if not any(map(any, table)):
        if (rest := next((row for row in chain(sample, rows) if any(row[1])), None)) is None:
            return
        raise UnreadableError(rest[1] if isinstance(rest[1], str) else "has no header", rest[0])
    start = header_row(table, options)
    line, header = sample[start][0], table[start][: width_of(table[start])]
    if _NUMBERED.fullmatch(options.text_field or "") and not _names_text(header, options):
        header, start = [f"column{i + 1}" for i in range(len(table[start]))], start - 1
    else:
        _check_header(header, table[start + 1 :], options, line)
    yield from ((number, cells) for number, cells in sample[: start + 1] if isinstance(cells, str))
    text_column = _text_column(header, table[start + 1 :], options)
    for line, cells in chain(sample[start + 1 :], rows):
        if isinstance(cells, str):
            yield line, cells
            continue
        if is_ragged:
            cells += [""] * (len(header) - len(cells))
            cells[text_column] = str(cells[text_column])  # as in CSV, though it be a number
        content = "".join(map(str, cells) if is_ragged else cells)
        if not content or content.isspace() or (cells == header and len(header) > 1):
            continue  # a blank row, or the header again where files were joined
        record = dict(zip(header, cells, strict=False))
        record.pop("", None)
        if len(cells) < len(header) or any(cells[len(header) :]):
            yield line, Broken(f"has {len(cells)} fields, and the header has {len(header)}", record)
        else:
            yield line, Broken(UNDECODABLE, record) if MARK in content else record


def _cells(row: Row) -> list[Any]:
    return [] if isinstance(row[1], str) else row[1]


def _suffices(sample: Sequence[Row], options: ReadOptions) -> bool:
    """Whether the rows show the header: one names the text, or two are no titles."""
    table = [list(map(str, _cells(row))) for row in sample]
    is_named = any(_names_text(cells, options) for cells in table)
    return is_named or sum(width_of(cells) > 1 for cells in table) > 1


def width_of(cells: Sequence[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def _names_text(cells: Sequence[str], options: ReadOptions) -> list[str]:
    return records.matches(cells, [options.text_field] if options.text_field else TEXT_FIELDS)


def header_row(table: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """Find the first row that is neither blank nor a title."""
    table = table[: _MOST_TITLES + 2]
    filled = [number for number, cells in enumerate(table) if any(cells)]
    headers = (number for number in filled if not _is_title(table[number:], options))
    return next(headers, filled[0] if filled else 0)


def _is_title(rows: Sequence[Sequence[str]], options: ReadOptions) -> bool:
    """A title is one cell above wider rows, or is set apart from them by a blank row."""
    widths = list(map(width_of, rows))
    below = next((n for n in range(1, len(rows)) if widths[n] and not widths[n - 1]), 0)
    is_one_cell = sum(map(bool, rows[0])) == 1
    is_above_header = below > 0 and bool(_names_text(rows[below], options))
    following = widths[below : below + (1 if is_above_header else 3)]  # one may only be broken
    is_apart = below > 0 and min(filter(None, following)) > max(widths[:below])
    if _names_text(rows[0], options):  # it may say "Contents"
        return is_one_cell and is_apart and is_above_header
    if is_one_cell:
        return max(widths) > 1 or (below == 2 and is_above_header)
    return is_apart


def _check_header(
    header: list[str], body: Sequence[Sequence[str]], options: ReadOptions, line: int
) -> None:
    if any(MARK in name for name in header):
        raise UnreadableError(UNDECODABLE, line)
    if options.text_field and not _names_text(header, options):
        raise UnreadableError(
            f"has no field {options.text_field!r}, only {', '.join(header)[:300]}", line
        )
    if not options.text_field and not _is_header(header, body, options):
        raise UnreadableError(f"has no header that names the text; {_REMEDY}", line)
    if len(set(header) - {""}) < len(header) - header.count(""):
        raise UnreadableError("has two columns of one name", line)


def _is_header(header: list[str], body: Sequence[Sequence[str]], options: ReadOptions) -> bool:
    """Tell a header from a first row of data, which resembles the rows below it."""
    if records.matches(header, [options.id_field] if options.id_field else ID_FIELDS):
        return True
    if NUMBER_OR_DATE.fullmatch(header[0]):
        return False
    rows = _as_records(header, body)
    columns = {name: [row[name] for row in rows if row.get(name)] for name in header if name}
    has_sentence = any(len(name.split()) > _LONGEST_HEADING for name in header)
    heads_numbers = any(
        cells and all(map(NUMBER_OR_DATE.fullmatch, cells)) and not re.search(r"\d", name)
        for name, cells in columns.items()
    )
    recurs = len(columns) > 1 and any(name in cells for name, cells in columns.items())
    if texts := _names_text(header, options):
        return heads_numbers or texts == ["text"] or not (has_sentence or recurs)
    if has_sentence or recurs or not (prose := records.prose_field(rows, options)):
        return False
    is_a_word_above_sentences = prose.isidentifier() and all(" " in cell for cell in columns[prose])
    return heads_numbers or is_a_word_above_sentences or bool(_PROSE_HEADING.fullmatch(prose))


def _as_records(header: list[str], body: Sequence[Sequence[str]]) -> list[dict[str, str]]:
    rows = (row for row in body if any(row) and row[: len(header)] != header)
    return [{name: cell for name, cell in zip(header, row, strict=False) if name} for row in rows]


def _text_column(header: list[str], body: Sequence[Sequence[str]], options: ReadOptions) -> int:
    texts = _names_text(header, options)
    if len(texts) > 1:
        raise UnreadableError(f"the text may be in {' or '.join(texts)}; pass --text-field")
    whole = _as_records(header, body)
    name = texts[0] if texts else records.prose_field(whole, options)
    if options.text_field and not texts:
        raise UnreadableError(f"has no {options.text_field}, only {len(header)} columns")
    if whole and not name:
        raise UnreadableError(f"has no obvious text among {', '.join(header)[:300]}; {_REMEDY}")
    return header.index(name) if name else 0
