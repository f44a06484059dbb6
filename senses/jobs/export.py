"""Writing a job out, as a stream."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from typing import IO, Any

import numpy as np
import orjson

from senses.arrays import Array
from senses.disambiguation.lexicon import CLASSES
from senses.disambiguation.tokens import SENTENCE, tokenise
from senses.errors import InputError
from senses.jobs.reading import StoredDocuments, read_job
from senses.resources import Resources
from senses.wordnet import offsets

FORMATS = ("jsonl", "csv", "parquet", "conllu", "mssa")
_UPOS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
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
        output.writelines(
            f"{' '.join(tokens)}\n".encode() for tokens in sense_tokens(blocks(), resources)
        )
    elif format == "conllu":
        output.writelines(text.encode() for block in blocks() for text in _conllu(block, resources))
    else:
        tables = _Tables(resources, job)
        writers: dict[str, Callable[..., None]] = {
            "jsonl": _jsonl,
            "csv": _csv,
            "parquet": _parquet,
        }
        writers[format](tables.schema, map(tables.table, blocks()), output)
    return count


def sense_tokens(blocks: Iterable[StoredDocuments], resources: Resources) -> Iterator[list[str]]:
    """Yield each document as `word#offset#pos` tokens."""
    rows = resources.rows("SELECT wordnet_offset, pos FROM senses.synset ORDER BY id")
    endings = np.array([offsets.token("", *row) for row in rows], object)
    for block in blocks:
        words = block.words()
        spelled = {word: "_".join(word.lower().split()) for word in set(words)}
        suffixes = endings[resources.lexicon.synsets[block.senses]].tolist()
        tokens = [spelled[word] + suffix for word, suffix in zip(words, suffixes, strict=True)]
        yield from (tokens[low:high] for low, high in pairwise(block.bounds.tolist()))


class _Tables:
    """Makes Arrow tables with the columns of the view `annotations`."""

    def __init__(self, resources: Resources, job: str) -> None:
        import pyarrow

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
        import pyarrow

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
                "word": pyarrow.array(block.words(), pyarrow.string()),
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
    from pyarrow import compute, csv

    with csv.CSVWriter(output, schema) as writer:
        for table in tables:
            for name in ("job", "document", "word"):
                guarded = compute.replace_substring_regex(table[name], _FORMULA, r"'\1")
                table = table.set_column(schema.get_field_index(name), name, guarded)
            writer.write_table(table)


def _parquet(schema: Any, tables: Iterable[Any], output: IO[bytes]) -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(output, schema) as writer:
        for table in tables:
            writer.write_table(table)


def _conllu(block: StoredDocuments, resources: Resources) -> Iterator[str]:
    """Yield sentences. A phrase is one token, which CoNLL-U allows to hold spaces."""
    lexicon = resources.lexicon
    for document, (name, text) in enumerate(zip(block.names, block.texts, strict=True)):
        name = " ".join(name.split())
        part = slice(*block.bounds[document : document + 2])
        columns = (
            block.starts[part],
            block.ends[part],
            block.senses[part],
            block.confidences[part],
        )
        annotated = {
            start: rest for start, *rest in zip(*(c.tolist() for c in columns), strict=True)
        }
        header = f"# newdoc id = {name}\n"
        for number, group in groupby(
            _spans(text, annotated, resources.index.characters), lambda span: span[0]
        ):
            spans, lines = [span[1:] for span in group], []
            for place, (start, end) in enumerate(spans, 1):
                lemma, upos, notes = "_", "_", []
                if start in annotated:
                    _, sense, confidence = annotated[start]
                    lemma, upos = lexicon.lemma(sense), _UPOS[CLASSES[lexicon.classes[sense]]]
                    notes = [
                        f"Synset={lexicon.synset_name(sense)}",
                        f"SenseKey={lexicon.key(sense)}",
                    ]
                    notes += [f"Confidence={confidence:g}"] if confidence == confidence else []
                if place < len(spans) and spans[place][0] == end:
                    notes.append("SpaceAfter=No")
                form = " ".join(text[start:end].split())
                lines.append(
                    f"{place}\t{form}\t{lemma}\t{upos}\t_\t_\t_\t_\t_\t{'|'.join(notes) or '_'}\n"
                )
            sentence = " ".join(text[spans[0][0] : spans[-1][1]].split())
            yield f"{header}# sent_id = {name.replace(' ', '_')}-{number}\n# text = {sentence}\n{''.join(lines)}\n"
            header = ""


def _spans(
    text: str, annotated: dict[int, list[Any]], characters: Array
) -> Iterator[tuple[int, int, int]]:
    """Yield the sentence, start and end of every annotation, other word and punctuation mark."""
    tokens = tokenise([text], characters)
    words = dict(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    # Quotes and brackets that touch a sentence's first word belong to that sentence.
    openings = tokens.starts[tokens.gaps == SENTENCE][1:].tolist()
    sentence = end = 0
    for chunk in re.finditer(r"\S+", text):
        while sentence < len(openings) and openings[sentence] < chunk.end():
            sentence += 1
        start = max(chunk.start(), end)
        while start < chunk.end():
            end = annotated[start][0] if start in annotated else words.get(start, start + 1)
            end = next((inner for inner in range(start + 1, end) if inner in annotated), end)
            yield sentence, start, end
            start = end
