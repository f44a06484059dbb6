"""Reading WordNet's files, in the format of wndb(5WN), into plain records.

Names, keys and ranks are NLTK's. Its reader takes four times as long, so it isn't used.
"""

import hashlib
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from senses.errors import InputError
from senses.wordnet.glosses import split_gloss
from senses.wordnet.lexnames import LEXNAMES

_POS_NAMES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_KEY_NUMBERS = {"n": 1, "v": 2, "a": 3, "r": 4, "s": 5}
FILES = ["cntlist.rev"] + [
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


@dataclass(frozen=True)
class WordNet:
    """An edition. A synset's id is its place in `synsets`."""

    edition: str
    digest: str
    synsets: list[Synset]
    senses: list[Sense]
    relations: list[Relation]
    lemmas: dict[str, list[str]]
    """Each word class's lemmas, in the order in which NLTK first meets them."""
    exceptions: dict[str, dict[str, list[str]]]
    """Each word class's irregular forms, with their bases."""


class _Entry(NamedTuple):
    """A line of a data file."""

    offset: int
    file: int
    pos: str
    spellings: list[str]
    lex_ids: list[str]
    pointers: list[str]  # four fields each: symbol, offset, part of speech, and two members
    gloss: str


def read_wordnet(source: Path) -> WordNet:
    edition = edition_of(source)
    with _damage_explained(source):
        files = {name: (source / name).read_bytes() for name in FILES}
        texts = {name: content.decode() for name, content in files.items()}
        index = {pos: dict(_index(texts[f"index.{name}"])) for pos, name in _POS_NAMES.items()}
        entries = [e for name in _POS_NAMES.values() for e in _entries(texts[f"data.{name}"])]
        ids = {(word_class(entry.pos), entry.offset): i for i, entry in enumerate(entries)}
        relations = _relations(entries, ids)
        is_debian = edition == "3.0" and 613036 in index["v"].get("forget", [])  # not 613018
        lemmas = dict.fromkeys(lemma for offsets in index.values() for lemma in offsets)
        return WordNet(
            edition,
            hashlib.sha256(b"".join(files.values())).hexdigest(),
            list(_synsets(entries, index, is_debian)),
            list(_senses(entries, index, relations, _tag_counts(texts["cntlist.rev"]))),
            relations,
            {pos: [lemma for lemma in lemmas if lemma in index[pos]] for pos in index},
            {pos: _exceptions(texts[f"{name}.exc"], pos) for pos, name in _POS_NAMES.items()},
        )


def edition_of(source: Path) -> str:
    """Read the edition from the licence at the head of a data file."""
    if missing := [name for name in FILES if not (source / name).is_file()]:
        raise InputError(f"{source} is no WordNet folder: it lacks {', '.join(missing[:3])}.")
    with (source / "data.adj").open("rb") as file:
        head = file.read(4096).decode("latin-1")
    if not (match := re.search(r"(?i)(english )?wordnet (\d[\d.+]*) copyright", head)):
        raise InputError(f"{source / 'data.adj'} doesn't say which edition it is.")
    return f"oewn{match[2]}" if match[1] else match[2]


@contextmanager
def _damage_explained(source: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError) as error:
        raise InputError(f"The WordNet files in {source} are damaged: {error}") from error


def _lines(text: str) -> list[str]:
    """Leave out the licence, whose lines are indented."""
    return [line for line in text.split("\n") if line and not line[0].isspace()]


def _index(text: str) -> Iterator[tuple[str, list[int]]]:
    """Yield each lemma with its synsets' offsets, most frequent sense first."""
    for line in _lines(text):
        fields = line.split()
        yield fields[0], list(map(int, fields[-int(fields[2]) :]))


def _entries(text: str) -> Iterator[_Entry]:
    for line in _lines(text):
        try:
            head, gloss = line.split("|", 1)
            fields = head.split()
            end = 4 + 2 * int(fields[3], 16)
            spellings = fields[4:end:2]
            if ")" in head:  # an adjective's marker, as in galore(ip)
                spellings = [re.sub(r"\([^()]*\)$", "", spelling) for spelling in spellings]
            pointers = fields[end + 1 : end + 1 + 4 * int(fields[end])]
            offset, file, pos = int(fields[0]), int(fields[1]), fields[2]
        except (ValueError, IndexError):
            raise ValueError(f"{line[:60]!r} is no synset") from None
        yield _Entry(offset, file, pos, spellings, fields[5:end:2], pointers, gloss)


def _synsets(
    entries: list[_Entry], index: dict[str, dict[str, list[int]]], is_debian: bool
) -> Iterator[Synset]:
    satellites = {entry.offset for entry in entries if entry.pos == "s"}
    for offset, file, pos, spellings, _, _, gloss in entries:
        lemma = spellings[0].lower()
        offsets = index[word_class(pos)][lemma]
        if pos == "s":
            offsets = [other for other in offsets if other in satellites]
        name = f"{lemma}.{pos}.{offsets.index(offset) + 1:02}"
        princeton = offset - _debian_shift(pos, offset) if is_debian else offset
        yield Synset(name, pos, princeton, LEXNAMES[file], spellings, *split_gloss(gloss))


def _debian_shift(pos: str, offset: int) -> int:
    """Debian builds its files from patched sources, which shifts two ranges of offsets."""
    if pos == "v" and 613018 <= offset < 2422967:
        return 18
    return int(pos in "as" and offset > 1681477)


def _senses(
    entries: list[_Entry],
    index: dict[str, dict[str, list[int]]],
    relations: list[Relation],
    counts: dict[str, int],
) -> Iterator[Sense]:
    heads = {r.source: entries[r.target] for r in relations if r.kind == "similar_to"}
    for i, (offset, file, pos, spellings, lex_ids, _, _) in enumerate(entries):
        head = ":"
        if pos == "s":
            head = f"{heads[i].spellings[0].lower()}:{int(heads[i].lex_ids[0], 16):02}"
        # "Earth" and "earth" in one synset are one sense, though NLTK may give each a key.
        senses: dict[str, Sense] = {}
        for spelling, lex_id in zip(spellings, lex_ids, strict=True):
            lemma = spelling.lower()
            key = f"{lemma}%{_KEY_NUMBERS[pos]}:{file:02}:{int(lex_id, 16):02}:{head}"
            if first := senses.get(lemma):
                senses[lemma] = first._replace(
                    spelling=max(first.spelling, spelling),  # lower case, where it occurs
                    other_key=key if key != first.sense_key else None,
                )
            else:
                rank = index[word_class(pos)][lemma].index(offset) + 1
                count = counts.get(key, 0)
                senses[lemma] = Sense(i, len(senses), lemma, spelling, key, None, rank, count)
        yield from senses.values()


def _relations(entries: list[_Entry], ids: dict[tuple[str, int], int]) -> list[Relation]:
    relations = []
    for source, entry in enumerate(entries):
        found, fields = set(), iter(entry.pointers)
        for symbol, offset, pos, members in zip(fields, fields, fields, fields, strict=True):
            target, ours, theirs = ids[word_class(pos), int(offset)], "", ""
            if members != "0000":
                ours = entry.spellings[int(members[:2], 16) - 1].lower()
                theirs = entries[target].spellings[int(members[2:], 16) - 1].lower()
            found.add((_POINTERS.get(symbol, symbol), target, ours, theirs))
        for kind, target, ours, theirs in sorted(found):
            relations.append(Relation(source, kind, target, ours or None, theirs or None))
    return relations


def _tag_counts(text: str) -> dict[str, int]:
    # Some keys here carry an adjective's marker, such as "(a)", which real keys don't.
    lines = _lines(re.sub(r"\(\w+\)", "", text))
    return {key: int(count) for key, _, count in map(str.split, lines)}


def _exceptions(text: str, pos: str) -> dict[str, list[str]]:
    """Map irregular forms to their bases. Of a form's several lines, NLTK keeps only one."""
    bases: dict[str, list[str]] = {}
    for form, *listed in map(str.split, _lines(text)):
        # "offer offer" is there to deny that "offer" is a comparative of "off".
        earlier = [] if listed == [form] and pos == "a" else bases.get(form, [])
        bases[form] = list(dict.fromkeys(earlier + listed))
    return bases


@contextmanager
def open_wordnet(source: Path) -> Iterator[SimpleNamespace]:
    """Open a private copy of a folder with NLTK's `reader`, the peer of tests and benchmarks."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """Don't open WordNet 3.0 beside the edition that is being read."""

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for name in FILES:
            shutil.copyfile(source / name, folder / name)
        lexnames = "".join(f"{i:02}\t{name}\t0\n" for i, name in enumerate(LEXNAMES))
        (folder / "lexnames").write_text(lexnames)
        for file in folder.iterdir():
            file.chmod(0o600)
        nltk.data.path.append(str(folder))
        try:
            with warnings.catch_warnings(action="ignore"):
                reader = Reader(str(folder), None)
            yield SimpleNamespace(reader=reader)
        finally:
            nltk.data.path.remove(str(folder))
