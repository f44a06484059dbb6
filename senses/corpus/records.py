"""From records with named fields to documents: which field is the text, and which the id."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from senses.corpus.documents import Document, Failure, ReadOptions


class Broken(NamedTuple):
    """A record that can't be stored, with those of its fields that could be read."""

    cause: str
    fields: Mapping[str, Any]


Record = tuple[int | None, dict[str, Any] | Broken | str]
"""A line number, with the record or the reason why it is broken."""

TEXT_FIELDS = ("text", "body", "content", "contents", "document", "article", "sentence")
ID_FIELDS = ("id", "_id", "doc_id", "docid", "document_id")
_EXTRACTED_FIELDS = {"id", "url", "title", "text"}  # WikiExtractor's, named by title as in <doc>
NUMBER_OR_DATE = re.compile(r"[-+.$€£ ]*\d[-+\d.,:/ TZ%]*")
FRAME = "data frame"  # stands for the name of a file
SAMPLE = 100  # records that show which field is prose
_NOT_TEXT = re.compile(r"(?i)title|url|name|author|user|label|categor|source|lang|date|path")
_LONGEST_LABEL = 3  # words, on average


class _NoFieldError(Exception):
    pass


def to_documents(
    records: Iterable[Record], file: str, options: ReadOptions, *, is_live: bool = False
) -> Iterator[Document | Failure]:
    """Name a record by its id or, without one, by its file and its number there."""
    for number, (line, record, prose) in enumerate(_with_prose(records, options, is_live), 1):
        if isinstance(record, str):
            yield Failure(file, line, record)
            continue
        if isinstance(record, Broken):
            yield Failure(file, line, _naming(record.cause, _id_of(record.fields, options)))
            continue
        text_field, id_field = _fields(tuple(record), options)
        id = record.get(id_field) if id_field else None
        try:
            if options.id_field and not id_field:
                id = _take(record, options.id_field)
            text = record.pop(text_field) if text_field else _other_text(record, prose, options)
            if not isinstance(text, str):
                raise _NoFieldError("has no text" if text is None else "its text is no string")
        except _NoFieldError as error:
            yield Failure(file, line, _naming(str(error), id))
            continue
        if id_field and id_field != "title" and id is not None:
            record.pop(id_field, None)
        name = "" if id is None else str(id).strip()
        yield Document(name or unnamed(file, number), text, record, "", file, line)


def unnamed(file: str, number: int) -> str:
    """Standard input, a query and a data frame differ each time, so content gives the name there."""
    return "" if file in ("stdin", "query", FRAME) else f"{file}:{number}"


def _naming(cause: str, id: object) -> str:
    shown = "" if id is None else str(id).strip()[:100].encode(errors="replace").decode()
    return f"{cause} (id {shown})" if shown else cause


def _id_of(record: Mapping[str, Any], options: ReadOptions) -> object:
    id_field = _fields(tuple(record), options)[1]
    return record[id_field] if id_field else None


def matches(fields: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """Find the first wanted name, exactly or in any case; failing that, all of the others."""
    loose = {field: field.strip().lower() for field in fields}
    return (
        [field for field in loose if field == wanted[0]]
        or [field for field in loose if loose[field] == wanted[0].strip().lower()]
        or [field for field in loose if loose[field] in wanted]
    )


@functools.lru_cache(256)
def _fields(fields: tuple[str, ...], options: ReadOptions) -> tuple[str | None, str | None]:
    """Return the text's field and the id's, where one name settles it."""
    texts = matches(fields, [options.text_field] if options.text_field else TEXT_FIELDS)
    ids = matches(fields, [options.id_field] if options.id_field else ID_FIELDS)
    is_extracted = (
        options.format == "wikiextractor" and set(fields) - {"revid"} == _EXTRACTED_FIELDS
    )
    if is_extracted and not options.id_field:
        ids = ["title"]
    return (texts[0] if len(texts) == 1 else None), (ids[0] if len(ids) == 1 else None)


def _other_text(record: dict[str, Any], prose: str | None, options: ReadOptions) -> object:
    if options.text_field:
        return _take(record, options.text_field)
    if len(texts := matches(record, TEXT_FIELDS)) > 1:
        raise _NoFieldError(f"the text may be in {' or '.join(texts)}; pass --text-field")
    if prose is None:
        raise _NoFieldError(f"has no obvious text among {_listed(record)}; pass --text-field")
    return record.pop(prose, None)


def _take(record: dict[str, Any], path: str) -> object:
    """Remove and return a nested field, such as `translation.en` or `turns.0.text`."""
    value: Any = record
    for step in path.split("."):
        holder = value
        key: int | str
        if isinstance(holder, list) and step.isdecimal() and int(step) < len(holder):
            key = int(step)
        elif isinstance(holder, dict) and len(found := matches(holder, [step])) == 1:
            key = found[0]
        else:
            raise _NoFieldError(f"has no field {path!r}, only {_listed(record)}")
        value = holder[key]
    if isinstance(holder, dict):
        del holder[key]
    return value


def _listed(record: Mapping[str, Any]) -> str:
    paths = (
        [f"{key}.{inner}" for inner in value] if isinstance(value, dict) and value else [key]
        for key, value in record.items()
    )
    return ", ".join(islice(chain.from_iterable(paths), 30))


def _with_prose(
    records: Iterable[Record], options: ReadOptions, is_live: bool
) -> Iterator[tuple[int | None, dict[str, Any] | Broken | str, str | None]]:
    """Add the field of prose, chosen once for all the records, if no field's name marks the text."""
    records, prose, is_settled = iter(records), None, bool(options.text_field)
    while not is_settled and (sample := list(islice(records, 1))):
        if not is_live and not _names_text(sample):
            sample += islice(records, SAMPLE)
        if not (is_settled := _names_text(sample)):
            whole = [record for _, record in sample if isinstance(record, dict)]
            prose = prose_field(whole, options)
            is_settled = bool(prose) or len(whole) > 1  # a live stream's next record may tell
        yield from ((line, record, prose) for line, record in sample)
    for line, record in records:
        yield line, record, prose


def _names_text(sample: Sequence[Record]) -> bool:
    return any(isinstance(record, dict) and matches(record, TEXT_FIELDS) for _, record in sample)


def prose_field(sample: Sequence[Mapping[str, Any]], options: ReadOptions) -> str | None:
    """Find the field with the most words, if the others are only labels, titles or numbers."""
    words: Counter[str] = Counter()
    filled: Counter[str] = Counter()
    nested = set()
    for record in sample:
        id_field = _fields(tuple(record), options)[1]
        for key, value in record.items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                nested.add(key)  # the text may well lie in there
                value = str(value[:SAMPLE])
            is_words = isinstance(value, str) and value and not NUMBER_OR_DATE.fullmatch(value)
            if is_words and key != id_field:
                words[key] += len(value[:10_000].split())
                filled[key] += 1
    if not words:
        return None
    (best, most), *others = words.most_common()
    has_rival = any(
        most < 1.5 * count or (count > _LONGEST_LABEL * filled[key] and not _NOT_TEXT.search(key))
        for key, count in others
    )
    return None if has_rival or best in nested or _NOT_TEXT.search(best) else best
