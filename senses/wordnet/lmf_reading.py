"""Reading an English wordnet in WN-LMF into the same records as WordNet's own files give."""

import hashlib
import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from senses.errors import InputError
from senses.wordnet import lmf_senses, princeton, sources
from senses.wordnet.lexnames import LEXNAMES
from senses.wordnet.lmf_files import interlingual_number, read_lexicons
from senses.wordnet.lmf_relations import relations
from senses.wordnet.lmf_senses import Member
from senses.wordnet.reading import Synset, WordNet, read_exceptions, word_class

if TYPE_CHECKING:
    from wn import lmf

log = logging.getLogger(__name__)

_CLASSES = ("n", "v", "a", "r")
_DEFAULT_LEXNAMES = {"n": "noun.Tops", "v": "verb.stative", "a": "adj.all", "r": "adv.all"}
_OFFSET = re.compile(r"(?<!\d)(\d{1,8})-[nvasr]$")


def read_lmf(file: Path, edition: str | None) -> WordNet:
    """Read the file's English wordnet or, of several, the one of that edition."""
    lexicon = _chosen(read_lexicons(file), file, edition)
    synsets = _in_order(lexicon)
    members = list(_members(lexicon, synsets, file))
    if not members:
        raise InputError(f"{file} has no nouns, verbs, adjectives or adverbs.")
    counts = {
        one.source["id"]: sum(count["value"] for count in one.source["counts"])
        for one in members
        if "counts" in one.source
    }
    # Open English WordNet descends from WordNet 3.0, but leaves out its counts and some forms.
    descends = not counts and any(one.key for one in members)
    index = princeton.sense_index("3.0") if descends else {}
    counts |= {one.source["id"]: index[one.key].tag_count for one in members if one.key in index}
    inherited = read_exceptions(sources.edition_folder("3.0")) if descends else {}

    ranked = lmf_senses.rankings(members, index)
    grouped = _by_synset(members, synsets)
    records = list(_records(synsets, grouped, ranked))
    numbers = ((interlingual_number(synset), i) for i, synset in enumerate(synsets))
    senses = list(lmf_senses.senses(grouped, [one.lexname for one in records], ranked, counts))
    links = relations(lexicon, synsets, members, file)
    exceptions = {pos: _exceptions(lexicon, pos, inherited.get(pos, {})) for pos in _CLASSES}
    return WordNet(
        edition_name(lexicon),
        hashlib.sha256(json.dumps([records, senses, links, exceptions]).encode()).hexdigest(),
        records,
        senses,
        links,
        {pos: sorted(lemma for lemma, own in ranked if own == pos) for pos in _CLASSES},
        exceptions,
        interlingual_ids={number: i for number, i in numbers if number},
        aliases={synset["id"].lower(): i for i, synset in enumerate(synsets)},
    )


def edition_name(lexicon: lmf.Lexicon) -> str:
    """Name Open English WordNet as in oewn2024, and any other wordnet as `wn` does: id:version."""
    return f"{lexicon['id']}{'' if lexicon['id'] == 'oewn' else ':'}{lexicon['version']}"


def _chosen(
    lexicons: list[lmf.Lexicon | lmf.LexiconExtension], file: Path, edition: str | None
) -> lmf.Lexicon:
    whole = [lexicon for lexicon in lexicons if "extends" not in lexicon]
    english = {edition_name(one): one for one in whole if re.match(r"(?i)eng?\b", one["language"])}
    if not english:
        raise InputError(
            f"{file} holds no English wordnet. `senses load-language --source` reads another "
            "language's, and `senses lexicon add` an extension."
        )
    if edition is None and len(english) > 1:
        raise InputError(f"{file} holds {', '.join(english)}. Choose one with --edition.")
    if edition not in (None, *english):
        raise InputError(f"{file} holds WordNet {', '.join(english)}, not {edition}.")
    chosen = english[edition or next(iter(english))]
    if others := [lexicon["id"] for lexicon in lexicons if lexicon is not chosen]:
        log.info("%s also holds %s, which is left out.", file.name, ", ".join(others))
    return chosen


def _in_order(lexicon: lmf.Lexicon) -> list[lmf.Synset]:
    """List the synsets by word class. WN-LMF also has conjunctions and the like, and we don't."""
    of_words = {
        sense["synset"]: entry["lemma"]["partOfSpeech"]
        for entry in lexicon.get("entries", [])
        for sense in entry.get("senses", [])
    }
    by_class = defaultdict(list)
    for synset in lexicon.get("synsets", []):
        pos = synset.setdefault("partOfSpeech", of_words.get(synset["id"], ""))
        by_class[word_class(pos)].append(synset)
    return [synset for pos in _CLASSES for synset in by_class[pos]]


def _members(lexicon: lmf.Lexicon, synsets: Sequence[lmf.Synset], file: Path) -> Iterator[Member]:
    declared = set()
    for synset in lexicon.get("synsets", []):
        if synset["id"] in declared:
            raise InputError(f"{file} has two synsets with the id {synset['id']}.")
        declared.add(synset["id"])
    places = {synset["id"]: i for i, synset in enumerate(synsets)}
    for entry in lexicon.get("entries", []):
        if not entry["lemma"]["writtenForm"].strip():
            raise InputError(f"In {file}, the entry {entry['id']} has an empty writtenForm.")
        for sense in entry.get("senses", []):
            if (place := places.get(sense["synset"])) is not None:
                yield lmf_senses.member(entry, sense, place, synsets[place]["partOfSpeech"])
            elif sense["synset"] not in declared:
                raise InputError(f"{file} lacks {sense['synset']}, the synset of {sense['id']}.")


def _by_synset(members: Sequence[Member], synsets: Sequence[lmf.Synset]) -> list[list[Member]]:
    grouped: list[list[Member]] = [[] for _ in synsets]
    for one in members:
        grouped[one.synset].append(one)
    for own, synset in zip(grouped, synsets, strict=True):
        # The standard lists senses here, and Open English WordNet lists entries.
        order = {id: place for place, id in enumerate(synset.get("members", []))}
        own.sort(key=lambda one: order.get(one.source["id"], order.get(one.entry, len(order))))
    return grouped


def _records(
    synsets: Sequence[lmf.Synset],
    grouped: Sequence[Sequence[Member]],
    ranked: Mapping[tuple[str, str], list[int]],
) -> Iterator[Synset]:
    for i, (synset, members, offset) in enumerate(
        zip(synsets, grouped, _offsets(synsets), strict=True)
    ):
        pos = synset["partOfSpeech"]
        if members:  # as in NLTK, a satellite is numbered among its lemma's satellites
            rivals = ranked[members[0].lemma, word_class(pos)]
            rivals = [
                other for other in rivals if pos != "s" or synsets[other]["partOfSpeech"] == pos
            ]
            name = f"{members[0].lemma}.{pos}.{rivals.index(i) + 1:02}"
        else:  # no word has this meaning, but it holds the taxonomy together
            name = f"{synset['id'].lower()}.{pos}.01"
        lexname = synset.get("lexfile") or (synset.get("meta") or {}).get("subject", "")
        proposed = [synset["ili_definition"]] if "ili_definition" in synset else []
        own = [example for one in members for example in one.source.get("examples", [])]
        yield Synset(
            name,
            pos,
            offset,
            lexname if lexname in LEXNAMES else _DEFAULT_LEXNAMES[word_class(pos)],
            list(dict.fromkeys(one.spelling for one in members)),
            "; ".join(part["text"] for part in synset.get("definitions") or proposed),
            [_unquoted(example["text"]) for example in synset.get("examples", []) + own],
        )


def _offsets(synsets: Sequence[lmf.Synset]) -> list[int]:
    """Take the numbers in ids such as oewn-02086723-n. Where ids have none, count the synsets."""
    found = [_OFFSET.search(synset["id"]) for synset in synsets]
    offsets = [int(match[1]) for match in found if match]
    classes = (word_class(synset["partOfSpeech"]) for synset in synsets)
    are_distinct = len(set(zip(offsets, classes, strict=False))) == len(synsets)
    return offsets if are_distinct else list(range(1, len(synsets) + 1))


def _unquoted(example: str) -> str:
    return example[1:-1] if re.fullmatch('"[^"]*"', example) else example


def _exceptions(
    lexicon: lmf.Lexicon, pos: str, inherited: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    bases = dict(inherited)
    for entry in lexicon.get("entries", []):
        if "forms" in entry and word_class(entry["lemma"]["partOfSpeech"]) == pos:
            lemma, *forms = (
                lmf_senses.spelled(form["writtenForm"]).lower()
                for form in (entry["lemma"], *entry["forms"])
            )
            for form in filter(None, forms):
                bases[form] = list(dict.fromkeys([*bases.get(form, []), lemma]))
    return bases
