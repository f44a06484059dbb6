"""Writing a job out, as a stream. A format is a function of a block, and threads apply it."""

from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

import orjson
import pyarrow
from pyarrow import compute, csv, parquet

from senses.annotations.layout import ORIGINS
from senses.annotations.reading import NO_DOCUMENTS, StoredDocuments, read_job
from senses.db.statements import statements
from senses.errors import InputError
from senses.export import conllu, strings
from senses.export.extras import Extras, as_json, chosen_fields, contexts, lexnames, with_margins
from senses.export.strings import joined, mapped
from senses.runtime.workers import thread_map
from senses.tagging.derived import DerivedTables
from senses.wordnet import offsets

FORMATS = ("jsonl", "csv", "parquet", "conllu", "mssa")
Formatter = Callable[[StoredDocuments], Any]


def export(
    derived: DerivedTables,
    job: str,
    format: str,
    output: IO[bytes],
    *,
    metadata: bool | Sequence[str] = False,
    lexname: bool = False,
    context: int = 0,
) -> int:
    """Write every annotation of a job, and return how many there were."""
    if format not in FORMATS:
        raise InputError(f"No format {format!r}. The formats are {', '.join(FORMATS)}.")
    extras = Extras(chosen_fields(derived.url, job, metadata), lexname, context)
    extras.check(format)
    count = 0

    def blocks() -> Iterator[StoredDocuments]:
        nonlocal count
        whole = read_job(derived.url, job, derived.inventory)
        sections = with_margins(whole, derived.index.characters, context)
        for block in whole if format == "mssa" else sections:  # in mssa, a document is one line
            count += len(block.senses)
            yield block

    if format == "parquet":
        table = _tables(derived, job, extras)
        with parquet.ParquetWriter(output, table(NO_DOCUMENTS).schema) as writer:
            for part in thread_map(table, blocks()):
                writer.write_table(part)
    elif format == "csv":
        table = _tables(derived, job, extras, strings.spreadsheet_safe)
        output.write(_csv(table(NO_DOCUMENTS), header=True))
        for part in thread_map(lambda block: _csv(table(block), header=False), blocks()):
            output.write(part)
    else:
        lines = _lines(derived, job, extras, format)
        for part in thread_map(lines, blocks()):
            strings.write(part, output)
    return count


def sense_tokens(derived: DerivedTables) -> Formatter:
    """Give each document as a list of `word#offset#pos` tokens."""
    rows = derived.rows(statements("export")["offsets"].as_string())
    endings = pyarrow.array([offsets.token("", *row) for row in rows])

    def lists(block: StoredDocuments) -> Any:
        words = block.words().dictionary_encode()
        spelled = compute.replace_substring_regex(
            compute.utf8_lower(words.dictionary), r"[\s\pZ\pC]+", "_"
        )
        suffixes = endings.take(derived.inventory.synsets[block.senses])
        tokens = compute.binary_join_element_wise(spelled.take(words.indices), suffixes, "")
        return pyarrow.ListArray.from_arrays(block.bounds, tokens)

    return lists


def _lines(derived: DerivedTables, job: str, extras: Extras, format: str) -> Formatter:
    if format == "jsonl":
        return _json_lines(derived, job, extras)
    if format == "conllu":
        return conllu.sentences(derived, extras)
    lists = sense_tokens(derived)
    return lambda block: joined(compute.binary_join(lists(block), " "), "\n")


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _json_lines(derived: DerivedTables, job: str, extras: Extras) -> Formatter:
    fields = []
    for name, column in strings.sense_table(derived.inventory).items():
        fields += [f',"{name}":"', strings.json_escaped(column), '"']
    senses = joined(*fields, ',"confidence":')
    origins = pyarrow.array([f',"origin":"{origin}"' for origin in ORIGINS])
    files = joined(',"lexname":"', lexnames(derived), '"') if extras.lexname else None

    def more(block: StoredDocuments) -> Iterator[Any]:
        if files is not None:
            yield files.take(block.senses)
        for name, column in contexts(block, extras.context).items():
            yield from (f',"{name}":"', strings.json_escaped(column), '"')
        if extras.metadata is not None:
            each = [f',"metadata":{as_json(fields)}' for fields in extras.fields(block)]
            yield pyarrow.array(each, pyarrow.large_string()).take(block.owners())

    def lines(block: StoredDocuments) -> Any:
        openings = [_json({"job": job, "document": name})[:-1] for name in block.names]
        return joined(
            pyarrow.array(openings, pyarrow.large_string()).take(block.owners()),
            *(',"sentence":', block.sentences, ',"token_index":', block.tokens),
            *(',"start_char":', block.starts, ',"end_char":', block.ends),
            *(',"word":', mapped(block.words(), _json), senses.take(block.senses)),
            mapped(block.confidences, _json),
            *(origins.take(block.origins), *more(block), "}\n"),
        )

    return lines


def _tables(
    derived: DerivedTables,
    job: str,
    extras: Extras,
    guarded: Callable[[Any], Any] = lambda column: column,
) -> Formatter:
    """Give the columns of the view `annotations`, and the extras; users' text passes through `guarded`."""
    senses = strings.sense_table(derived.inventory)
    files = {"lexname": lexnames(derived)} if extras.lexname else {}

    def table(block: StoredDocuments) -> Any:
        names = guarded(pyarrow.array(block.names, pyarrow.string()))
        words, owners = block.words().dictionary_encode(), block.owners()
        return pyarrow.table(
            {
                "job": pyarrow.repeat(guarded(pyarrow.scalar(job)), len(block.senses)),
                "document": names.take(owners),
                "sentence": block.sentences,
                "token_index": block.tokens,
                "start_char": block.starts,
                "end_char": block.ends,
                "word": guarded(words.dictionary).take(words.indices),
                **{name: column.take(block.senses) for name, column in senses.items()},
                "confidence": pyarrow.array(block.confidences, from_pandas=True),
                "origin": pyarrow.array(ORIGINS).take(block.origins),
                **{name: column.take(block.senses) for name, column in files.items()},
                **{name: guarded(text) for name, text in contexts(block, extras.context).items()},
                **{
                    name: (guarded(column) if column.type == "string" else column).take(owners)
                    for name, column in extras.metadata_columns(block).items()
                },
            }
        )

    return table


def _csv(table: Any, *, header: bool) -> Any:
    sink = pyarrow.BufferOutputStream()
    csv.write_csv(table, sink, csv.WriteOptions(include_header=header))
    return sink.getvalue()
