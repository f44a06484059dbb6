"""The senses of a WN-LMF lexicon, with the keys, ranks and counts that WordNet's own files have."""

import heapq
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from senses.wordnet.lexnames import LEXNAMES
from senses.wordnet.princeton import IndexedSense
from senses.wordnet.reading import Sense, word_class

if TYPE_CHECKING:
    from wn import lmf

_KEY_ENDING = re.compile(r"%[1-5]:\d\d:\d\d:.*")
_POS_NUMBERS = " nvars"


class Member(NamedTuple):
    """One spelling of a lemma, in one synset."""

    synset: int
    pos: str
    lemma: str
    spelling: str
    key: str | None
    entry: str
    source: lmf.Sense


def spelled(written: str) -> str:
    return "_".join(unicodedata.normalize("NFC", written).replace("’", "'").split())


def declared_key(sense: lmf.Sense) -> str | None:
    """Return the sense key that a sense has as its identifier, or escaped in its id."""
    from wn.compat.sensekey import unescape

    key = (sense.get("meta") or {}).get("identifier") or unescape(sense["id"].removeprefix("oewn-"))
    return key if _KEY_ENDING.search(key) else None


def member(entry: lmf.LexicalEntry, sense: lmf.Sense, synset: int, pos: str) -> Member:
    spelling = spelled(entry["lemma"]["writtenForm"])
    lemma = spelling.lower()
    # Editions escape a key's lemma in different ways, and it is known anyway.
    ending = _KEY_ENDING.search(declared_key(sense) or "")
    return Member(synset, pos, lemma, spelling, ending and lemma + ending[0], entry["id"], sense)


def rankings(
    members: Sequence[Member], princeton: Mapping[str, IndexedSense]
) -> dict[tuple[str, str], list[int]]:
    """List the synsets of each lemma and word class, commonest first.

    A file orders the senses of each entry, but "Turkey" and "turkey" are two entries, and so are
    the two ways to say "bass". Their numbers, or else WordNet 3.0's order, interleave them.
    """
    entries: dict[tuple[str, str], dict[str, list[Member]]] = defaultdict(dict)
    for one in members:
        entries[one.lemma, word_class(one.pos)].setdefault(one.entry, []).append(one)
    return {
        word: list(dict.fromkeys(one.synset for one in _merged(list(own.values()), princeton)))
        for word, own in entries.items()
    }


def _merged(entries: list[list[Member]], princeton: Mapping[str, IndexedSense]) -> list[Member]:
    if len(entries) > 1:
        entries.sort(key=lambda entry: entry[0].spelling != entry[0].lemma)
    if any("n" in one.source for entry in entries for one in entry):
        numbered = [
            (one.source.get("n", n), one) for entry in entries for n, one in enumerate(entry, 1)
        ]
        return [one for _, one in sorted(numbered, key=lambda pair: pair[0])]

    def former_rank(one: Member) -> float:
        return princeton[one.key].rank if one.key and one.key in princeton else math.inf

    return entries[0] if len(entries) == 1 else list(heapq.merge(*entries, key=former_rank))


def senses(
    synsets: Sequence[Sequence[Member]],
    lexnames: Sequence[str],
    ranked: Mapping[tuple[str, str], list[int]],
    counts: Mapping[str, int],
) -> Iterator[Sense]:
    """Make one sense of a lemma's spellings in a synset. `counts` is by the ids of senses."""
    declared = {one.key for members in synsets for one in members}
    taken: set[str] = set()
    for synset, members in enumerate(synsets):
        lemmas: dict[str, list[Member]] = {}
        for one in members:
            lemmas.setdefault(one.lemma, []).append(one)
        for place, (lemma, variants) in enumerate(lemmas.items()):
            variants.sort(key=lambda one: -counts.get(one.source["id"], 0))
            first = variants[0]
            keys = list(dict.fromkeys(v.key for v in variants if v.key and v.key not in taken))
            rank = ranked[lemma, word_class(first.pos)].index(synset) + 1
            if not keys:
                made = _possible_keys(first, lexnames[synset], rank)
                keys = [next(key for key in made if key not in declared and key not in taken)]
            taken.update(keys)
            spelling = max(one.spelling for one in variants)  # lower case, where it occurs
            other, count = keys[1] if keys[1:] else None, counts.get(first.source["id"], 0)
            yield Sense(synset, place, lemma, spelling, keys[0], other, rank, count)


def _possible_keys(one: Member, lexname: str, rank: int) -> Iterator[str]:
    """Make up keys in WordNet's format, for a sense that has none."""
    stem = f"{one.lemma}%{_POS_NUMBERS.index(one.pos)}:{LEXNAMES.index(lexname):02}"
    return (f"{stem}:{number:02}::" for number in itertools.count(rank - 1))
