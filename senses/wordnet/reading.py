"""Reading WordNet's files with NLTK, into plain records."""

import hashlib
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from senses.errors import InputError
from senses.wordnet.glosses import split_gloss
from senses.wordnet.lexnames import LEXNAMES

_POS_NAMES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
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
    interlingual_ids: dict[int, int] = field(default_factory=dict)
    """The synset of each interlingual id's number, where the source gives them."""
    aliases: dict[str, int] = field(default_factory=dict)
    """The synset of each id in a WN-LMF file."""


def read_wordnet(source: Path) -> WordNet:
    edition = edition_of(source)
    with open_wordnet(source) as reader:
        files = {name: (source / name).read_bytes() for name in FILES}
        parsed = [synset for pos in _POS_NAMES for synset in reader.all_synsets(pos)]
        # Offsets by lemma and word class, most frequent sense first.
        index: dict[str, dict[str, list[int]]] = reader._lemma_pos_offset_map
        forget = index.get("forget", {}).get("v", [])
        is_debian = edition == "3.0" and 613036 in forget  # Princeton's offset is 613018
        return WordNet(
            edition,
            hashlib.sha256(b"".join(files.values())).hexdigest(),
            [_synset(found, is_debian) for found in parsed],
            list(_senses(parsed, index, _tag_counts(files["cntlist.rev"].decode()))),
            _relations(parsed),
            {pos: [lemma for lemma in index if pos in index[lemma]] for pos in _POS_NAMES},
            read_exceptions(source),
        )


def read_exceptions(source: Path) -> dict[str, dict[str, list[str]]]:
    return {
        pos: _exceptions((source / f"{name}.exc").read_text("utf-8"), pos)
        for pos, name in _POS_NAMES.items()
    }


def edition_of(source: Path) -> str:
    """Read the edition from the licence at the head of a data file."""
    if missing := [name for name in FILES if not (source / name).is_file()]:
        raise InputError(f"{source} is no WordNet folder: it lacks {', '.join(missing[:3])}.")
    with (source / "data.adj").open("rb") as file:
        head = file.read(4096).decode("latin-1")
    if not (match := re.search(r"(?i)(english )?wordnet (\d[\d.+]*) copyright", head)):
        raise InputError(f"{source / 'data.adj'} doesn't say which edition it is.")
    return f"oewn{match[2]}" if match[1] else match[2]


def _synset(found: Any, is_debian: bool) -> Synset:
    pos, offset = found.pos(), found.offset()
    offset -= _debian_shift(pos, offset) if is_debian else 0
    return Synset(
        found.name(), pos, offset, found.lexname(), found.lemma_names(), *split_gloss(found.gloss)
    )


def _debian_shift(pos: str, offset: int) -> int:
    """Debian builds its files from patched sources, which shifts two ranges of offsets."""
    if pos == "v" and 613018 <= offset < 2422967:
        return 18
    return int(pos in "as" and offset > 1681477)


def _senses(
    parsed: list[Any], index: dict[str, dict[str, list[int]]], counts: dict[str, int]
) -> Iterator[Sense]:
    for i, found in enumerate(parsed):
        # "Earth" and "earth" in one synset are one sense, though NLTK may give each a key.
        lemmas: dict[str, list[Any]] = {}
        for lemma in found.lemmas():
            lemmas.setdefault(lemma.name().lower(), []).append(lemma)
        for member, (name, variants) in enumerate(lemmas.items()):
            key, last_key = variants[0].key(), variants[-1].key()
            spelling = max(lemma.name() for lemma in variants)  # lower case, where it occurs
            rank = index[name][word_class(found.pos())].index(found.offset()) + 1
            other = last_key if last_key != key else None
            yield Sense(i, member, name, spelling, key, other, rank, counts.get(key, 0))


def _relations(parsed: list[Any]) -> list[Relation]:
    """NLTK's public methods leave out participles, so its pointers are read directly."""
    ids = {(word_class(found.pos()), found.offset()): i for i, found in enumerate(parsed)}
    relations = []
    for source, found in enumerate(parsed):
        own = {
            (_POINTERS.get(symbol, symbol), ids[word_class(pos), offset], "", "")
            for symbol, targets in found._pointers.items()
            for pos, offset in targets
        }
        for (name, symbol), targets in found._lemma_pointers.items():
            for pos, offset, member in targets:
                target = ids[word_class(pos), offset]
                partner = parsed[target].lemma_names()[member]
                own.add((_POINTERS.get(symbol, symbol), target, name.lower(), partner.lower()))
        for kind, target, ours, theirs in sorted(own):
            relations.append(Relation(source, kind, target, ours or None, theirs or None))
    return relations


def _tag_counts(text: str) -> dict[str, int]:
    # Some keys here carry an adjective's marker, such as "(a)", which real keys don't.
    lines = re.sub(r"\(\w+\)", "", text).splitlines()
    return {key: int(count) for key, _, count in map(str.split, lines)}


def _exceptions(text: str, pos: str) -> dict[str, list[str]]:
    """Map irregular forms to their bases. Of a form's several lines, NLTK keeps only one."""
    bases: dict[str, list[str]] = {}
    for form, *listed in filter(None, map(str.split, text.splitlines())):
        # "offer offer" is there to deny that "offer" is a comparative of "off".
        earlier = [] if listed == [form] and pos == "a" else bases.get(form, [])
        bases[form] = list(dict.fromkeys(earlier + listed))
    return bases


@contextmanager
def open_wordnet(source: Path) -> Iterator[Any]:
    """Give NLTK's reader of a private copy of a folder in the format of wndb(5WN)."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """Don't open WordNet 3.0 beside the edition that is being read."""

        def _synset_from_pos_and_line(self, pos: str, line: str) -> Any:
            """Keep the whole gloss, some 800 of which NLTK splits wrongly."""
            synset = super()._synset_from_pos_and_line(pos, line)
            synset.gloss = line.rstrip("\n").partition("|")[2]
            return synset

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
            yield reader
        except (WordNetError, ValueError, LookupError) as error:
            raise InputError(f"The WordNet files in {source} are damaged: {error}") from error
        finally:
            nltk.data.path.remove(str(folder))
