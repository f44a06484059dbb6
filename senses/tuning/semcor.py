"""SemCor and WordNet's own examples, as running text with marks."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from senses.corpus.tagged import Mark, TaggedText
from senses.db.statements import statements
from senses.tagging.derived import DerivedTables
from senses.wordnet import sources
from senses.wsd.candidates import find_candidates
from senses.wsd.inventory import CLASSES

_WORD_CLASSES = {"NN": "n", "NP": "n", "VB": "v", "JJ": "a", "CD": "a", "RB": "r"}
_ATTACHED = (".", ",", ";", ":", "?", "!", ")", "]", "'", "n't")


def _files() -> list[Path]:
    return sorted(sources.package("semcor").glob("*/tagfiles/*.xml"))


def read_semcor() -> list[TaggedText]:
    return [_read(file) for file in _files()]


def split(share: float) -> tuple[list[TaggedText], list[TaggedText]]:
    """Return a share of the documents to train on, and of ten fully tagged ones to calibrate on."""
    held_out = [file for file in _files() if file.parts[-3] != "brownv"][5::20]
    training = [file for file in _files() if file not in held_out]
    step = round(1 / share)
    return list(map(_read, training[::step])), list(map(_read, held_out[::step]))


def _read(file: Path) -> TaggedText:
    text, marks = "", []
    for sentence in ElementTree.parse(file).iter("s"):
        gap = "\n\n" if text else ""
        for token in sentence:
            written = token.text or ""
            text += "" if written.startswith(_ATTACHED) and gap == " " else gap
            start = len(text)
            text += written.replace("_", " ").replace("``", '"').replace("''", '"')
            gap = "" if written in ("``", "(", "[") else " "
            if token.tag == "wf":
                marks.append(_mark(token, start, len(text)))
    return TaggedText(f"{file.parts[-3]}/{file.stem}", text, marks)


def _mark(token: ElementTree.Element, start: int, end: int) -> Mark:
    tag, lemma = token.get("pos", ""), token.get("lemma", "")
    if "pn" in token.attrib or (tag.startswith(("NNP", "NP")) and not lemma):
        return Mark(start, end, "name", token.get("pn", ""))
    if token.get("cmd") == "ignore" or "ot" in token.attrib:
        return Mark(start, end, "")
    keys = tuple(f"{lemma}%{sense}" for sense in token.get("lexsn", "").split(";") if sense)
    word_class = (
        " nvara"[int(token.get("lexsn", "")[0])] if keys else _WORD_CLASSES.get(tag[:2], "")
    )
    return Mark(start, end, word_class, lemma, keys)


def wordnet_examples(derived: DerivedTables) -> Iterator[TaggedText]:
    """Yield each example in which one word can be read as the synset that it illustrates."""
    rows = derived.rows(statements("derived")["examples"])
    inventory = derived.inventory
    texts = [f"{text[:1].upper()}{text[1:]}." for _, text in rows]
    found = find_candidates(texts, derived.index)
    words = np.repeat(np.arange(len(found.firsts)), np.diff(found.offsets))
    documents = np.searchsorted(found.bounds, words, "right") - 1
    matches = inventory.synsets[found.senses] == np.array([id for id, _ in rows])[documents]
    alone = np.bincount(documents[matches], minlength=len(rows)) == 1
    starts, ends = found.spans()
    for i in np.flatnonzero(matches & alone[documents]):
        word, sense, shift = words[i], found.senses[i], found.tokens.char_bounds[documents[i]]
        span = (int(starts[word] - shift), int(ends[word] - shift))
        mark = Mark(
            *span,
            CLASSES[inventory.classes[sense]],
            inventory.lemma(sense),
            (inventory.key(sense),),
        )
        yield TaggedText("example", texts[documents[i]], [mark])
