"""Writing a job out, as a stream."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import numpy as np
import orjson
import pyarrow
from pyarrow import compute, csv, parquet

from senses.errors import InputError
from senses.jobs import conllu
from senses.jobs.reading import StoredDocuments, read_job
from senses.resources import Resources
from senses.wordnet import offsets

FORMATS = ("jsonl", "csv", "parquet", "conllu", "mssa")
_FORMULA = r"^([=+\-@\t\r])"  # a spreadsheet would run a cell that starts so


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"No format {format!r}. The formats are {', '.join(FORMATS)}.")


def export(resources: Resources, job: str, format: str, output: IO[bytes]) -> int:
    """Write every annotation of a job, and return how many there were."""
    check_format(format)
    count = 0

    def blocks() -> Iterator[StoredDocuments]:
        nonlocal count
        for block in read_job(resources.url, job, resources.lexicon):
            count += len(block.senses)
            yield block

    if format == "mssa":
        for lists in sense_tokens(blocks(), resources):
            write_lines(lists, output)
    elif format == "conllu":
        output.writelines(
            text.encode() for block in blocks() for text in conllu.sentences(block, resources)
        )
    else:
        tables = _Tables(resources, job)
        writers: dict[str, Callable[..., None]] = {
            "jsonl": _jsonl,
            "csv": _csv,
            "parquet": _parquet,
        }
        writers[format](tables.schema, map(tables.table, blocks()), output)
    return count


def sense_tokens(blocks: Iterable[StoredDocuments], resources: Resources) -> Iterator[Any]:
    """Yield Arrow arrays with a list of `word#offset#pos` tokens a document."""
    rows = resources.rows("SELECT wordnet_offset, pos FROM senses.synset ORDER BY id")
    endings = pyarrow.array([offsets.token("", *row) for row in rows])
    for block in blocks:
        words = block.words().dictionary_encode()
        spelled = compute.replace_substring_regex(
            compute.utf8_lower(words.dictionary), r"[\s\pZ\pC]+", "_"
        )
        suffixes = endings.take(resources.lexicon.synsets[block.senses])
        tokens = compute.binary_join_element_wise(spelled.take(words.indices), suffixes, "")
        yield pyarrow.ListArray.from_arrays(block.bounds, tokens)


def write_lines(lists: Any, output: IO[bytes]) -> None:
    """Write each list of tokens as a line."""
    output.writelines(f"{line}\n".encode() for line in compute.binary_join(lists, " ").to_pylist())


class _Tables:
    """Makes Arrow tables with the columns of the view `annotations`."""

    def __init__(self, resources: Resources, job: str) -> None:
        lexicon = resources.lexicon
        keys = [key.decode() for key in lexicon.keys.tolist()]
        names = [name.decode() for name in lexicon.synset_names[lexicon.synsets].tolist()]
        self._job = job
        self._senses = pyarrow.table(
            {
                "lemma": [key.rpartition("%")[0] for key in keys],
                "pos": [name.rsplit(".", 2)[1] for name in names],
                "synset": names,
                "sense_key": keys,
            }
        )
        none = np.zeros(0, np.int64)
        empty = StoredDocuments._make([[], [], [], np.zeros(1, np.int64), *[none] * 5, np.zeros(0)])
        self.schema = self.table(empty).schema

    def table(self, block: StoredDocuments) -> Any:
        documents = np.repeat(np.arange(len(block.names)), np.diff(block.bounds))
        senses = self._senses.take(block.senses)
        return pyarrow.table(
            {
                "job": pyarrow.repeat(self._job, len(documents)),
                "document": pyarrow.array(block.names, pyarrow.string()).take(documents),
                "sentence": block.sentences,
                "token_index": block.tokens,
                "start_char": block.starts,
                "end_char": block.ends,
                "word": block.words(),
                **{name: senses[name] for name in senses.column_names},
                "confidence": pyarrow.array(block.confidences, from_pandas=True),
            }
        )


def _jsonl(schema: Any, tables: Iterable[Any], output: IO[bytes]) -> None:
    for table in tables:
        rows = zip(*(column.to_numpy().tolist() for column in table.columns), strict=True)
        names = schema.names
        output.write(
            b"".join(
                [
                    orjson.dumps(
                        dict(zip(names, row, strict=False)), option=orjson.OPT_APPEND_NEWLINE
                    )
                    for row in rows
                ]
            )
        )


def _csv(schema: Any, tables: Iterable[Any], output: IO[bytes]) -> None:
    with csv.CSVWriter(output, schema) as writer:
        for table in tables:
            for name in ("job", "document", "word"):
                guarded = compute.replace_substring_regex(table[name], _FORMULA, r"'\1")
                table = table.set_column(schema.get_field_index(name), name, guarded)
            writer.write_table(table)


def _parquet(schema: Any, tables: Iterable[Any], output: IO[bytes]) -> None:
    with parquet.ParquetWriter(output, schema) as writer:
        for table in tables:
            writer.write_table(table)
