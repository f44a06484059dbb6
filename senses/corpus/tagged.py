"""Sense-tagged text: the XML of Raganato et al.'s evaluation framework, with its key file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from senses.corpus.decoding import COMPRESSIONS, opened, read_text
from senses.corpus.sources import Source
from senses.errors import InputError

_WORD_CLASSES = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


class Mark(NamedTuple):
    start: int
    end: int
    word_class: str  # n, v, a or r; "name"; or empty for a word with no sense
    lemma: str = ""
    keys: tuple[str, ...] = ()  # the right senses, where they are known
    id: str = ""


@dataclass
class TaggedText:
    name: str
    text: str = ""
    marks: list[Mark] = field(default_factory=list)


def key_file(xml: Path) -> Path:
    """Name the key file beside an XML file; if one is compressed, so is the other."""
    compression = xml.suffix if xml.suffix in COMPRESSIONS else ""
    stem = xml.name.removesuffix(compression).removesuffix(".xml").removesuffix(".data")
    return xml.with_name(f"{stem}.gold.key.txt{compression}")


def read_tagged(
    xml: Path, keys: Path | None = None, *, sentence_break: str = "\n"
) -> Iterator[TaggedText]:
    """Yield each `<text>`, with tokens joined by spaces, and a mark an `<instance>`."""
    keys = keys or key_file(xml)
    if not keys.is_file():
        raise InputError(f"The senses of {xml} should be in {keys}, which isn't there.")
    gold = {row[0]: tuple(row[1:]) for row in map(str.split, read_text(keys).splitlines()) if row}
    texts = 0
    try:
        with opened(xml) as raw:
            for _, element in ElementTree.iterparse(Source(raw).stream()):
                if element.tag == "text":
                    texts += 1
                    yield _join(element, element.get("id", str(texts)), gold, sentence_break)
                    element.clear()
    except ElementTree.ParseError as error:
        raise InputError(f"{xml} isn't well-formed XML: {error}.") from error
    if not texts:
        raise InputError(f"{xml} has no <text> element.")


def _join(
    element: ElementTree.Element, name: str, gold: dict[str, tuple[str, ...]], sentence_break: str
) -> TaggedText:
    parts: list[str] = []
    marks, position = [], 0
    for sentence in element.iter("sentence"):
        for i, token in enumerate(sentence):
            gap = " " if i else sentence_break if parts else ""
            start = position + len(gap)
            parts += [gap, token.text or ""]
            position = start + len(parts[-1])
            if token.tag == "instance" and (id := token.get("id", "")) in gold:
                word_class = _WORD_CLASSES.get(token.get("pos", ""), "")
                lemma = token.get("lemma", "").lower().replace(" ", "_")
                marks.append(Mark(start, position, word_class, lemma, gold[id], id))
    return TaggedText(name, "".join(parts), marks)
