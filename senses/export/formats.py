"""Writing a job out, as a stream. A format is a function of a block, and threads apply it."""

from collections.abc import Callable, Iterator
from typing import IO, Any

import orjson
import pyarrow
from pyarrow import compute, csv, parquet

from senses.annotations.layout import ORIGINS
from senses.annotations.reading import NO_DOCUMENTS, StoredDocuments, in_sections, read_job
from senses.db.statements import statements
from senses.errors import InputError
from senses.export import conllu, strings
from senses.export.strings import joined, mapped
from senses.runtime.workers import thread_map
from senses.tagging.derived import DerivedTables
from senses.wordnet import offsets

FORMATS = ("jsonl", "csv", "parquet", "conllu", "mssa")
Formatter = Callable[[StoredDocuments], Any]


def export(derived: DerivedTables, job: str, format: str, output: IO[bytes]) -> int:
    """Write every annotation of a job, and return how many there were."""
    if format not in FORMATS:
        raise InputError(f"No format {format!r}. The formats are {', '.join(FORMATS)}.")
    count = 0

    def blocks() -> Iterator[StoredDocuments]:
        nonlocal count
        whole = read_job(derived.url, job, derived.inventory)
        # In the mssa format a document is one line.
        for block in whole if format == "mssa" else in_sections(whole, derived.index.characters):
            count += len(block.senses)
            yield block

    if format == "parquet":
        table = _tables(derived, job)
        with parquet.ParquetWriter(output, table(NO_DOCUMENTS).schema) as writer:
            for part in thread_map(table, blocks()):
                writer.write_table(part)
    elif format == "csv":
        table = _tables(derived, job, strings.spreadsheet_safe)
        output.write(_csv(table(NO_DOCUMENTS), header=True))
        for part in thread_map(lambda block: _csv(table(block), header=False), blocks()):
            output.write(part)
    else:
        lines = _json_lines(derived, job) if format == "jsonl" else _LINES[format](derived)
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


def _token_lines(derived: DerivedTables) -> Formatter:
    lists = sense_tokens(derived)
    return lambda block: joined(compute.binary_join(lists(block), " "), "\n")


_LINES = {"mssa": _token_lines, "conllu": conllu.sentences}


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _json_lines(derived: DerivedTables, job: str) -> Formatter:
    fields = []
    for name, column in strings.sense_table(derived.inventory).items():
        escaped = compute.replace_substring(column, "\\", "\\\\")  # they hold no controls
        fields += [f',"{name}":"', compute.replace_substring(escaped, '"', '\\"'), '"']
    senses = joined(*fields, ',"confidence":')
    origins = pyarrow.array([f',"origin":"{origin}"' for origin in ORIGINS])

    def lines(block: StoredDocuments) -> Any:
        openings = [_json({"job": job, "document": name})[:-1] for name in block.names]
        return joined(
            pyarrow.array(openings, pyarrow.large_string()).take(block.owners()),
            *(',"sentence":', block.sentences, ',"token_index":', block.tokens),
            *(',"start_char":', block.starts, ',"end_char":', block.ends),
            *(',"word":', mapped(block.words(), _json), senses.take(block.senses)),
            mapped(block.confidences, _json),
            *(origins.take(block.origins), "}\n"),
        )

    return lines


def _tables(
    derived: DerivedTables, job: str, guarded: Callable[[Any], Any] = lambda column: column
) -> Formatter:
    """Give the columns of the view `annotations`; users' text passes through `guarded`."""
    senses = strings.sense_table(derived.inventory)

    def table(block: StoredDocuments) -> Any:
        names = guarded(pyarrow.array(block.names, pyarrow.string()))
        words = block.words().dictionary_encode()
        return pyarrow.table(
            {
                "job": pyarrow.repeat(guarded(pyarrow.scalar(job)), len(block.senses)),
                "document": names.take(block.owners()),
                "sentence": block.sentences,
                "token_index": block.tokens,
                "start_char": block.starts,
                "end_char": block.ends,
                "word": guarded(words.dictionary).take(words.indices),
                **{name: column.take(block.senses) for name, column in senses.items()},
                "confidence": pyarrow.array(block.confidences, from_pandas=True),
                "origin": pyarrow.array(ORIGINS).take(block.origins),
            }
        )

    return table


def _csv(table: Any, *, header: bool) -> Any:
    sink = pyarrow.BufferOutputStream()
    csv.write_csv(table, sink, csv.WriteOptions(include_header=header))
    return sink.getvalue()
