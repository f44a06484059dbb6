"""A treebank in CoNLL-U as marked text. It has no senses, but it teaches word classes and names."""

from collections.abc import Iterator
from pathlib import Path

from senses.corpus.decoding import read_text
from senses.corpus.tagged import Mark, TaggedText

_WORD_CLASSES = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r", "PROPN": "name"}


def documents(file: Path) -> Iterator[tuple[str, list[tuple[int, int, list[str]]]]]:
    """Yield each document's text, and the start, end and fields of each of its words."""
    for document in read_text(file).split("# newdoc"):
        text, words, at = "", [], 0
        for line in document.splitlines():
            fields = line.split("\t")
            if line.startswith("# text = "):
                text += "\n\n" * bool(text)
                at, text = len(text), text + line.removeprefix("# text = ")
            elif (
                len(fields) > 4 and fields[0].isdigit() and (start := text.find(fields[1], at)) >= 0
            ):
                at = start + len(fields[1])
                words.append((start, at, fields))
        if words:
            yield text, words


def read_alternate(file: Path) -> list[TaggedText]:
    """Return the first document and every other one after it. The rest stay unseen, to judge by."""
    return [
        TaggedText(
            "treebank",
            text,
            [
                Mark(start, end, _WORD_CLASSES[row[3]])
                for start, end, row in words
                if row[3] in _WORD_CLASSES
            ],
        )
        for text, words in list(documents(file))[::2]
    ]
