"""A treebank in CoNLL-U as marked text. It has no senses, but it teaches word classes and names."""

from collections.abc import Iterator
from pathlib import Path

import conllu
from conllu.exceptions import ParseException

from senses.corpus.decoding import read_text
from senses.corpus.tagged import Mark, TaggedText
from senses.errors import InputError

_WORD_CLASSES = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r", "PROPN": "name"}


def documents(file: Path) -> Iterator[tuple[str, list[tuple[int, int, conllu.Token]]]]:
    """Yield each document's text, and each of its words with its start and end."""
    for document in read_text(file).split("# newdoc"):
        try:
            sentences = conllu.parse(f"# newdoc{document}")
        except ParseException as error:
            raise InputError(f"{file} isn't CoNLL-U: {error}") from error
        text, words = "", []
        for sentence in sentences:
            text += "\n\n" * bool(text)
            at, text = len(text), text + sentence.metadata.get("text", "")
            for word in sentence:
                if isinstance(word["id"], int) and (start := text.find(word["form"], at)) >= 0:
                    at = start + len(word["form"])
                    words.append((start, at, word))
        if words:
            yield text, words


def read_alternate(file: Path) -> list[TaggedText]:
    """Return the first document and every other one after it. The rest stay unseen, to judge by."""
    texts = [
        TaggedText(
            "treebank",
            text,
            [
                Mark(start, end, _WORD_CLASSES[word["upos"]])
                for start, end, word in words
                if word.get("upos") in _WORD_CLASSES
            ],
        )
        for text, words in list(documents(file))[::2]
    ]
    if not any(text.marks for text in texts):
        raise InputError(f"{file} has no sentence with a `# text` line and parts of speech.")
    return texts
