"""The columns that an export carries if asked: lexicographer file, context and metadata."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow

from senses.annotations.reading import StoredDocuments, in_sections
from senses.db.connection import connect
from senses.db.statements import statements
from senses.errors import InputError, NotFoundError
from senses.results import MetadataField
from senses.runtime.arrays import Array, kernel, offsets_of
from senses.tagging.derived import DerivedTables

_WIDEST_CONTEXT = 500  # characters on each side
_MOST_FIELDS = 1000
_TYPES = {
    "integer": pyarrow.int64(),
    "number": pyarrow.float64(),
    "boolean": pyarrow.bool_(),
    "text": pyarrow.string(),
}


class Extras(NamedTuple):
    metadata: Sequence[MetadataField] | None = None
    lexname: bool = False
    context: int = 0

    def check(self, format: str) -> None:
        if format == "mssa" and self != Extras():
            raise InputError("The mssa format has no room for metadata, lexnames or context.")
        if format == "conllu" and self.context:
            raise InputError("CoNLL-U holds the whole text already, so it takes no context.")
        if self.context > _WIDEST_CONTEXT:
            raise InputError(f"The context may have {_WIDEST_CONTEXT:,} characters a side at most.")
        if len(self.metadata or ()) > _MOST_FIELDS:
            raise InputError(
                f"The metadata has over {_MOST_FIELDS:,} fields. Name those to export."
            )

    def fields(self, block: StoredDocuments) -> list[dict[str, Any]]:
        """Return the chosen fields of each document. Unlike orjson, `json` keeps long integers."""
        names = [field.field for field in self.metadata or ()]
        documents = map(json.loads, block.metadata)
        return [{name: whole[name] for name in names if name in whole} for whole in documents]

    def metadata_columns(self, block: StoredDocuments) -> dict[str, Any]:
        """Return a column a field, with a row a document."""
        documents = self.fields(block) if self.metadata else []
        return {
            f"metadata.{name}": _column([document.get(name) for document in documents], kind)
            for name, kind, *_ in self.metadata or ()
        }


def chosen_fields(url: str, job: str, wanted: bool | Sequence[str]) -> list[MetadataField] | None:
    """Describe the fields that are `wanted`: all, none, or some by name."""
    if not wanted:
        return None
    with connect(url) as connection:
        rows = connection.execute("SELECT * FROM senses.metadata_fields(%s)", [job])
        fields = {row[0]: MetadataField(*row) for row in rows}
    if isinstance(wanted, bool):
        return list(fields.values())
    for name in wanted:
        if name not in fields:
            others = ", ".join(fields)[:300] or "none"
            raise NotFoundError(f"The job {job!r} has no field {name!r}. It has {others}.")
    return [fields[name] for name in dict.fromkeys(wanted)]


def _column(values: list[Any], kind: str) -> Any:
    if kind not in ("integer", "boolean"):
        values = [None if value is None else as_text(value) for value in values]
    column = pyarrow.array(values, pyarrow.string() if kind == "number" else _TYPES[kind])
    return column.cast(_TYPES[kind])


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def lexnames(derived: DerivedTables) -> Any:
    """Return the lexicographer file of every sense."""
    rows = derived.rows(statements("export")["lexnames"].as_string())
    return pyarrow.array([name or "" for (name,) in rows]).take(derived.inventory.synsets)


def with_margins(
    blocks: Iterable[StoredDocuments], characters: Array, width: int
) -> Iterator[StoredDocuments]:
    """Cut huge documents into sections, each with `width` characters of the text on either side."""
    for whole in blocks:
        for section in in_sections([whole], characters):
            if section is not whole:
                first = max(section.first_char - width, 0)
                text = whole.texts[0][first : section.first_char + len(section.texts[0]) + width]
                section = section._replace(texts=[text], first_char=first)
            yield section


def contexts(block: StoredDocuments, width: int) -> dict[str, Any]:
    """Return what stands before and after each word, on one line, as a concordance does."""
    if not width:
        return {}
    line = "".join(block.texts).encode().translate(bytes.maketrans(b"\n\r\t", b"   "))
    text = np.frombuffer(line, np.uint8)
    places = np.append(np.flatnonzero(text & 0xC0 != 0x80), len(text))  # of characters, in bytes
    edges, owners = offsets_of(np.fromiter(map(len, block.texts), np.int64)), block.owners()
    starts, ends = block.spans()

    def cut(firsts: Array, afters: Array) -> Any:
        offsets = offsets_of(places[afters] - places[firsts]).astype(np.int64)
        buffers = map(pyarrow.py_buffer, (offsets, _gathered(text, places[firsts], offsets)))
        return pyarrow.LargeStringArray.from_buffers(len(firsts), *buffers)

    return {
        "before": cut(np.maximum(starts - width, edges[owners]), starts),
        "after": cut(ends, np.minimum(ends + width, edges[owners + 1])),
    }


@kernel
def _gathered(text: Array, starts: Array, offsets: Array) -> Array:
    """Lay spans of `text`, which may overlap, end to end."""
    result = np.empty(offsets[-1], np.uint8)
    for span in range(len(starts)):
        for i in range(offsets[span + 1] - offsets[span]):
            result[offsets[span] + i] = text[starts[span] + i]
    return result
