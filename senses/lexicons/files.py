"""Reading a lexicon's file: a table, or WN-LMF."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from senses.corpus import decoding, json_records, kinds, office, tables
from senses.corpus.documents import ReadOptions, UnreadableError
from senses.corpus.records import Broken, Record
from senses.corpus.sources import Source
from senses.lexicons import drafts
from senses.lexicons.drafts import Draft


def located(path: Path) -> Path:
    """Return the file of a shipped lexicon for its name, unless a file has that name."""
    is_shipped = str(path) == "computing" and not path.is_file()
    return Path(__file__).with_name("computing.tsv") if is_shipped else path


def read_file(path: Path, encoding: str | None) -> Draft:
    decoding.check_encoding(encoding)
    suffix = decoding.inner_suffix(path)
    options = ReadOptions("tsv" if suffix == ".tsv" else "csv", text_field="lemma")
    with decoding.opened(path) as raw:
        source = Source(raw)
        if kind := kinds.by_content(source.head):
            if kind != kinds.ZIP or suffix != ".xlsx":
                raise UnreadableError(f"is {kind}; save the table as CSV, TSV or XLSX")
            with source.seekable() as content:
                return drafts.from_rows(_rows(path, office.xlsx_records(content, options)))
        text = decoding.Text(source, encoding)
        opening = text.opening.lstrip()
        if opening.startswith(("{", "[")):
            return drafts.from_rows(_rows(path, json_records.read(text)))
        if not opening.startswith("<"):
            return drafts.from_rows(_rows(path, tables.read(text, options, is_ragged=True)))
    from senses.lexicons import extensions

    return extensions.read_extension(path)


def _rows(path: Path, records: Iterator[Record]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for number, (line, record) in enumerate(records, 1):
        where = f"{path}, line {line}" if line else f"{path}, row {number}"
        if isinstance(record, Broken | str):
            cause = record if isinstance(record, str) else record.cause
            raise drafts.refusal(where, f"it {cause}")
        yield where, record
