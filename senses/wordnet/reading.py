"""Reading WordNet's files with NLTK, into plain records."""

import hashlib
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from senses.errors import InputError
from senses.wordnet.lexnames import LEXNAMES

_POS_NAMES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_FILES = ["cntlist.rev"] + [
    pattern.format(pos)
    for pos in _POS_NAMES.values()
    for pattern in ("data.{}", "index.{}", "{}.exc")
]
_POINTERS = {
    "!": "antonym",
    "@": "hypernym",
    "@i": "instance_hypernym",
    "~": "hyponym",
    "~i": "instance_hyponym",
    "#m": "member_holonym",
    "#s": "substance_holonym",
    "#p": "part_holonym",
    "%m": "member_meronym",
    "%s": "substance_meronym",
    "%p": "part_meronym",
    "=": "attribute",
    "+": "derivation",
    ";c": "topic_domain",
    "-c": "in_topic_domain",
    ";r": "region_domain",
    "-r": "in_region_domain",
    ";u": "usage_domain",
    "-u": "in_usage_domain",
    "*": "entailment",
    ">": "cause",
    "^": "also_see",
    "$": "verb_group",
    "&": "similar_to",
    "<": "participle",
    "\\": "pertainym",
}


class Synset(NamedTuple):
    name: str
    pos: str
    offset: int
    lexname: str
    lemmas: list[str]
    definition: str
    examples: list[str]


class Sense(NamedTuple):
    synset: int
    member: int
    lemma: str
    spelling: str
    sense_key: str
    other_key: str | None
    rank: int
    tag_count: int


class Relation(NamedTuple):
    source: int
    kind: str
    target: int
    source_lemma: str | None = None
    target_lemma: str | None = None


def word_class(pos: str) -> str:
    """Count a satellite as an adjective."""
    return "a" if pos == "s" else pos


class _Reader(WordNetCorpusReader):  # type: ignore[misc]
    def map_wn(self, version: str = "wordnet") -> None:
        """Don't open WordNet 3.0 beside the edition that is being read."""


@dataclass
class WordNet:
    """An open edition. A synset's id is its place in `synsets()`."""

    folder: Path
    reader: Any
    edition: str
    is_debian: bool

    def digest(self) -> str:
        files = (self.folder / name for name in _FILES)
        return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()

    def _parsed(self) -> Iterator[Any]:
        for pos in "nvar":
            yield from self.reader.all_synsets(pos)

    def synsets(self) -> Iterator[Synset]:
        for found in self._parsed():
            yield Synset(
                found.name(),
                found.pos(),
                self._princeton_offset(found.pos(), found.offset()),
                found.lexname(),
                found.lemma_names(),
                found.definition(),
                found.examples(),
            )

    def _princeton_offset(self, pos: str, offset: int) -> int:
        # Debian builds its files from patched sources, which shifts two ranges.
        if self.is_debian and pos == "v" and 613018 <= offset < 2422967:
            return offset - 18
        if self.is_debian and pos in "as" and offset > 1681477:
            return offset - 1
        return offset

    def senses_and_relations(self) -> tuple[list[Sense], list[Relation]]:
        parsed = list(self._parsed())
        ids = {(word_class(found.pos()), found.offset()): i for i, found in enumerate(parsed)}
        counts = self._tag_counts()
        senses, relations = [], set()
        for i, found in enumerate(parsed):
            # "Earth" and "earth" in one synset are one sense, though NLTK may give each a key.
            lemmas: dict[str, list[Any]] = {}
            for lemma in found.lemmas():
                lemmas.setdefault(lemma.name().lower(), []).append(lemma)
            for member, (name, variants) in enumerate(lemmas.items()):
                key, last_key = variants[0].key(), variants[-1].key()
                spelling = max(lemma.name() for lemma in variants)  # lower case, where it occurs
                rank = self.index[name][word_class(found.pos())].index(found.offset()) + 1
                other = last_key if last_key != key else None
                senses.append(
                    Sense(i, member, name, spelling, key, other, rank, counts.get(key, 0))
                )
            # NLTK's public methods leave out participles, so its pointers are read directly.
            for symbol, targets in found._pointers.items():
                for pos, offset in targets:
                    relations.add(Relation(i, _kind(symbol), ids[word_class(pos), offset]))
            for (name, symbol), targets in found._lemma_pointers.items():
                for pos, offset, member in targets:
                    target = ids[word_class(pos), offset]
                    partner = parsed[target].lemma_names()[member]
                    relations.add(Relation(i, _kind(symbol), target, name.lower(), partner.lower()))
        return senses, sorted(relations, key=lambda r: (*r[:3], r[3] or "", r[4] or ""))

    def _tag_counts(self) -> dict[str, int]:
        # Some keys here carry an adjective's marker, such as "(a)", which real keys don't.
        lines = re.sub(r"\(\w+\)", "", (self.folder / "cntlist.rev").read_text("utf-8"))
        return {key: int(count) for key, _, count in map(str.split, lines.splitlines())}

    @property
    def index(self) -> dict[str, dict[str, list[int]]]:
        """Offsets by lemma and part of speech, most frequent sense first."""
        return self.reader._lemma_pos_offset_map  # type: ignore[no-any-return]

    def exceptions(self, pos: str) -> dict[str, list[str]]:
        """Map irregular forms to their bases. Of a form's several lines, NLTK keeps only one."""
        bases: dict[str, list[str]] = {}
        lines = (self.folder / f"{_POS_NAMES[pos]}.exc").read_text("utf-8").splitlines()
        for form, *listed in filter(None, map(str.split, lines)):
            # "offer offer" is there to deny that "offer" is a comparative of "off".
            earlier = [] if listed == [form] and pos == "a" else bases.get(form, [])
            bases[form] = list(dict.fromkeys(earlier + listed))
        return bases

    def suffix_rules(self, pos: str) -> list[tuple[str, str]]:
        return list(self.reader.MORPHOLOGICAL_SUBSTITUTIONS[pos])


def _kind(symbol: str) -> str:
    return _POINTERS.get(symbol, symbol)


def edition_of(source: Path) -> str:
    """Read the edition from the licence at the head of a data file."""
    if missing := [name for name in _FILES if not (source / name).is_file()]:
        raise InputError(f"{source} is no WordNet folder: it lacks {', '.join(missing[:3])}.")
    with (source / "data.adj").open("rb") as file:
        head = file.read(4096).decode("latin-1")
    if not (match := re.search(r"(?i)(english )?wordnet (\d[\d.+]*) copyright", head)):
        raise InputError(f"{source / 'data.adj'} doesn't say which edition it is.")
    return f"oewn{match[2]}" if match[1] else match[2]


@contextmanager
def open_wordnet(source: Path) -> Iterator[WordNet]:
    """Open a private copy of a folder in the format of wndb(5WN)."""
    edition = edition_of(source)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for name in _FILES:
            shutil.copyfile(source / name, folder / name)
            (folder / name).chmod(0o600)
        lexnames = folder / "lexnames"
        lexnames.touch(0o600)
        lexnames.write_text("".join(f"{i:02}\t{name}\t0\n" for i, name in enumerate(LEXNAMES)))
        nltk.data.path.append(str(folder))
        try:
            with warnings.catch_warnings(action="ignore"):
                reader = _Reader(str(folder), None)
            forget = reader._lemma_pos_offset_map.get("forget", {}).get("v", [])
            is_debian = edition == "3.0" and 613036 in forget  # Princeton's offset is 613018
            yield WordNet(folder, reader, edition, is_debian)
        except (WordNetError, UnicodeError, KeyError) as error:
            raise InputError(f"The WordNet files in {source} are damaged: {error}") from error
        finally:
            nltk.data.path.remove(str(folder))
