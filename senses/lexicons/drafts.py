"""What a user asks to add, before the store is consulted; and reading it from rows."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from senses.errors import InputError

log = logging.getLogger(__name__)

Reference = int | str
"""The place of a new synset in its draft, or else a synset's name, or a word with one sense."""

MOST_SENSES = 200_000  # in one addition
_LONGEST_LEMMA, _LONGEST_TEXT, _MOST_EXAMPLES = 100, 2000, 50
_WORD_CLASSES = {
    **dict.fromkeys(["n", "noun", "propn", "proper noun"], "n"),
    **dict.fromkeys(["v", "verb"], "v"),
    **dict.fromkeys(["a", "s", "adj", "adjective"], "a"),
    **dict.fromkeys(["r", "adv", "adverb"], "r"),
}
_COLUMNS = ("lemma", "pos", "definition", "hypernym", "examples", "synset", "forms")
_HEADINGS = {
    **{name: name for name in _COLUMNS},
    **{"lemmas": "lemma", "hypernyms": "hypernym", "example": "examples", "form": "forms"},
    **{"gloss": "definition", "partofspeech": "pos"},
}
_CONTROL = re.compile("[\0-\x08\x0e-\x1f\x7f\ud800-\udfff]")


def refusal(where: str, cause: str) -> InputError:
    return InputError(f"{where}: {cause}. Nothing was added.")


@dataclass
class NewSynset:
    where: str
    pos: str  # empty if it is to be the hypernym's
    definition: str
    examples: list[str]
    lexname: str | None = None


class NewWord(NamedTuple):
    where: str
    spelling: str
    pos: str
    synset: Reference
    forms: list[str]


class Link(NamedTuple):
    where: str
    source: Reference
    kind: str
    target: Reference
    source_lemma: str | None = None
    target_lemma: str | None = None


@dataclass
class Draft:
    synsets: list[NewSynset] = field(default_factory=list)
    words: list[NewWord] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)  # each row's first word
    aliases: dict[str, str] = field(default_factory=dict)  # what to try for an unknown name

    def add_synset(
        self, where: str, pos: str, definition: str, examples: Iterable[str], lexname: str | None
    ) -> int:
        self.synsets.append(
            NewSynset(where, pos, _text(where, "definition", definition), [], lexname)
        )
        self.add_examples(where, len(self.synsets) - 1, examples)
        return len(self.synsets) - 1

    def add_examples(self, where: str, synset: int, examples: Iterable[str]) -> None:
        known = self.synsets[synset].examples
        texts = (_text(where, "example", _unquoted(example)) for example in examples)
        known[:] = filter(None, dict.fromkeys([*known, *texts]))
        if len(known) > _MOST_EXAMPLES:
            raise refusal(where, f"a sense may have {_MOST_EXAMPLES} examples at most")

    def add_word(
        self, where: str, lemma: str, pos: str, synset: Reference, forms: Iterable[str] = ()
    ) -> None:
        if len(self.words) == MOST_SENSES:
            raise refusal(where, f"one addition may have {MOST_SENSES:,} senses at most")
        spelling, *others = (_spelling(where, word) for word in (lemma, *forms))
        self.words.append(NewWord(where, spelling, pos, synset, others))


def word_class(where: str, pos: str) -> str:
    if pos and (pos := pos.lower().rstrip(".")) not in _WORD_CLASSES:
        raise refusal(where, f"{pos[:40]!r} is no part of speech; use n, v, a or r")
    return _WORD_CLASSES.get(pos, "")


def _text(where: str, what: str, text: str, longest: int = _LONGEST_TEXT) -> str:
    if len(text) > longest:
        raise refusal(where, f"its {what} has over {longest:,} characters")
    if _CONTROL.search(text):
        raise refusal(where, f"its {what} holds a control character")
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _spelling(where: str, word: str) -> str:
    spelling = "_".join(_text(where, "lemma", word, _LONGEST_LEMMA).replace("_", " ").split())
    if not any(map(str.isalpha, spelling)):
        raise refusal(where, f"the word {word!r} has no letter")
    return spelling


def _unquoted(text: str) -> str:
    match = re.fullmatch(r'\s*["“]([^"“”]*)["”]\s*', text)
    return match[1] if match else text


def from_rows(rows: Iterable[tuple[str, Mapping[Any, Any]]]) -> Draft:
    """Read rows, each with where it stands. Those of one lemma and definition are one synset."""
    draft, synsets = Draft(), dict[tuple[str, ...], int]()
    unused: dict[str, None] = {}
    for where, row in rows:
        cells = _cells(where, row, unused)
        lemmas, hypernyms = (_items(where, cells, name) for name in ("lemma", "hypernym"))
        pos, definition, given = (_one(where, cells, n) for n in ("pos", "definition", "synset"))
        pos, synset = word_class(where, pos), given
        _check(where, lemmas, pos, definition, hypernyms, given)
        if not given:
            if (key := (lemmas[0].lower(), pos, definition)) not in synsets:
                synsets[key] = draft.add_synset(where, pos, definition, [], None)
            draft.add_examples(where, synsets[key], _items(where, cells, "examples"))
            draft.links += [Link(where, synsets[key], "hypernym", name) for name in hypernyms]
        elif _items(where, cells, "examples"):
            unused["the examples of rows that name a synset"] = None
        draft.rows.append(len(draft.words))
        for place, lemma in enumerate(lemmas):
            forms = [] if place else _items(where, cells, "forms")
            draft.add_word(where, lemma, pos, synset or synsets[key], forms)
    if unused:
        log.warning("These are passed over: %s.", ", ".join(list(unused)[:10]))
    return draft


def _check(
    where: str, lemmas: list[str], pos: str, definition: str, hypernyms: list[str], synset: str
) -> None:
    if not lemmas:
        raise refusal(where, "it has no lemma")
    if any(", " in lemma for lemma in lemmas):
        raise refusal(where, "its lemma holds a comma; put a semicolon between synonyms")
    if synset and (definition or hypernyms):
        raise refusal(where, "give a synset, or else a definition and a hypernym, but not both")
    if not synset and not definition:
        raise refusal(where, "it needs a definition and a hypernym, or else a synset")
    if not synset and not hypernyms and pos not in ("a", "r"):
        raise refusal(where, "it has no hypernym, such as software.n.01")


def _cells(where: str, row: Mapping[Any, Any], unused: dict[str, None]) -> dict[str, Any]:
    """Keep the known columns' cells that aren't empty. A data frame's empty ones are NaN."""
    cells = {}
    for heading, cell in row.items():
        if not (name := _HEADINGS.get(re.sub("[ _-]", "", str(heading).strip().lower()))):
            unused[f"the column {heading!r:.40}"] = None
        if name in cells:
            raise refusal(where, f"it has two columns for the {name}")
        if name and cell is not None and not (isinstance(cell, float) and cell != cell):
            cells[name] = cell
    return cells


def _one(where: str, cells: Mapping[str, Any], name: str) -> str:
    if not isinstance(cell := cells.get(name, ""), str):
        raise refusal(where, f"its {name} must be text, not {type(cell).__name__}")
    return _text(where, name, cell)


def _items(where: str, cells: Mapping[str, Any], name: str) -> list[str]:
    """Split at bars and line breaks or, where there is none, at semicolons."""
    if isinstance(cell := cells.get(name, ""), str):
        cell = re.split("[|\r\n]" if re.search("[|\r\n]", cell.strip()) else ";", cell)
    items = list(cell) if isinstance(cell, Iterable) else [cell]
    return [text for item in items if (text := _one(where, {name: item}, name))]
