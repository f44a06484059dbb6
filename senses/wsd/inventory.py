"""WordNet as arrays: its senses, and an index from the keys of word forms to candidates."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from senses.runtime.arrays import Array, inlined, kernel, offsets_of
from senses.wsd import tokens

CLASSES = "nvar"
# Flags of an entry.
STARTS_PHRASE, FUNCTION_WORD, PROPER_PHRASE, NEEDS_HYPHEN, LOOSE_PHRASE = 1, 2, 4, 8, 16
ENGLISH, FOREIGN = 32, 64  # the word is a sign of its text's language
_ENTRY_BITS = np.uint64((1 << 22) - 1)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Inventory(NamedTuple):
    """One item a sense. WordNet's come first, by lemma, word class and rank; then the lexicons'."""

    synsets: Array
    members: Array
    classes: Array  # places in CLASSES
    ranks: Array
    counts: Array
    cases: Array  # the shape of the lemma's spelling
    slurs: Array  # whether WordNet calls the sense offensive
    keys: Array  # sense keys, as bytes
    by_key: Array  # the order that sorts them
    synset_names: Array  # one a synset, as bytes

    def key(self, sense: int) -> str:
        return str(self.keys[sense].decode())

    def lemma(self, sense: int) -> str:
        return self.key(sense).rpartition("%")[0]

    def synset_name(self, sense: int) -> str:
        return str(self.synset_names[self.synsets[sense]].decode())

    def find(self, keys: Sequence[str]) -> Array:
        """Return the sense of each key, or -1."""
        wanted = np.array([key.lower().encode() for key in keys], "S")
        places = np.searchsorted(self.keys, wanted, sorter=self.by_key) % len(self.keys)
        senses = self.by_key[places]
        return np.where(self.keys[senses] == wanted, senses, -1)

    def groups(self) -> dict[tuple[str, str], list[int]]:
        """Map each lemma and word class to its senses, in order of rank."""
        groups = defaultdict(list)
        pairs = zip(self.keys.tolist(), self.classes.tolist(), strict=True)
        for sense, (key, word_class) in enumerate(pairs):
            groups[key.decode().rpartition("%")[0], CLASSES[word_class]].append(sense)
        return dict(groups)


class FormIndex(NamedTuple):
    """A hash table of word forms. An entry with no senses is a function word or starts a phrase."""

    characters: Array  # the tokeniser's table
    slots: Array  # (2 ** n,) 42 bits of a key's hash, and its entry + 1
    flags: Array  # one an entry
    offsets: Array  # (entries + 1,) into the next two
    senses: Array
    inflected: Array
    keys: Array  # one an entry


def build_inventory(senses: Iterable[Sequence[Any]], synset_names: Sequence[str]) -> Inventory:
    """Build from rows of synset, member, word class, lemma, spelling, key, rank, count and slur."""
    rows = sorted(senses, key=lambda row: (row[3], CLASSES.index(row[2]), row[6]))
    synsets, members, classes, lemmas, spellings, keys, _, counts, slurs = zip(*rows, strict=True)
    ranks = [1] * len(rows)
    for i in range(1, len(rows)):
        if (lemmas[i], classes[i]) == (lemmas[i - 1], classes[i - 1]):
            ranks[i] = ranks[i - 1] + 1
    encoded = np.array([key.encode() for key in keys])
    return Inventory(
        np.array(synsets, np.int32),
        np.array(members, np.uint8),
        np.array([CLASSES.index(name) for name in classes], np.uint8),
        np.array(ranks, np.int32),
        np.array(counts, np.int32),
        np.array([_case(spelling) for spelling in spellings], np.uint8),
        np.array(slurs, bool),
        encoded,
        np.argsort(encoded),
        np.array([name.encode() for name in synset_names]),
    )


def _case(spelling: str) -> int:
    if spelling == spelling.lower():
        return tokens.LOWER
    return tokens.CAPITALS if spelling.isupper() else tokens.CAPITALISED


def build_index(
    inventory: Inventory,
    forms: Sequence[Sequence[str]],
    flagged: Mapping[int, Collection[str]],
    characters: Array,
    stop_words: Collection[str] = (),
    loose_phrases: Collection[str] = (),
) -> FormIndex:
    """Index rows of form, lemma and word class; a form's candidates keep the rows' order.

    `flagged` lists the words that have a flag, such as FUNCTION_WORD.
    """
    extras = [(word, flag) for flag, words in flagged.items() for word in words]
    texts = [row[0] for row in forms] + [word for word, _ in extras]
    words = tokens.tokenise([text.replace("_", " ") for text in texts], characters)
    chains, bounds = (
        phrase_keys(words.keys, words.gaps, words.bounds).tolist(),
        words.bounds.tolist(),
    )
    groups, synsets = inventory.groups(), inventory.synsets.tolist()
    found: dict[int, dict[int, tuple[int, bool]]] = defaultdict(dict)  # by key, then synset
    flags: dict[int, int] = defaultdict(int)
    stops, loose = frozenset(stop_words), frozenset(loose_phrases)
    phrases, spaced, firm = set(), set(), set()
    for i, text in enumerate(texts):
        if bounds[i] == bounds[i + 1]:
            continue
        *beginnings, key = chains[bounds[i] : bounds[i + 1]]
        for beginning in beginnings:
            flags[beginning] |= STARTS_PHRASE
            phrases.add(key)
        flags[key] |= extras[i - len(forms)][1] if i >= len(forms) else 0
        if i < len(forms):
            _, lemma, word_class = forms[i]
            if "_" in text or stops.isdisjoint(text.split("-")):  # "to do" is no to-do
                spaced.add(key)
            if lemma not in loose:
                firm.add(key)
            for sense in groups.get((lemma, word_class), ()):
                found[key].setdefault(synsets[sense], (sense, text != lemma))
    cases = inventory.cases.tolist()
    for key in phrases:
        flags[key] |= 0 if key in spaced else NEEDS_HYPHEN
        flags[key] |= 0 if key in firm else LOOSE_PHRASE
        if all(cases[sense] != tokens.LOWER for sense, _ in found[key].values()):
            flags[key] |= PROPER_PHRASE
    pairs = [pair for key in flags for pair in found[key].values()]
    candidates, keys = np.array(pairs, np.int32).reshape(-1, 2), np.array(list(flags), np.uint64)
    return FormIndex(
        characters,
        hash_table(keys),
        np.array(list(flags.values()), np.uint8),
        offsets_of(np.array([len(found[key]) for key in flags], np.int64)).astype(np.int32),
        candidates[:, 0].copy(),
        candidates[:, 1].astype(np.uint8),
        keys,
    )


@kernel
def mix(first: Any, second: Any) -> Any:
    """Hash two numbers into one."""
    mixed = (np.uint64(first) * _GOLDEN + np.uint64(second)) * _GOLDEN
    return mixed ^ (mixed >> np.uint64(32))


@kernel
def extended(key: Any, gap: int, next_key: Any) -> Any:
    """Return the key of a phrase one word longer. A space, a hyphen and a dot are all alike."""
    return mix(mix(key, max(gap, tokens.DOT)), next_key)


@inlined
def entry_of(slots: Array, key: Any) -> int:
    return int(np.int64(slots[_slot(slots, key)] & _ENTRY_BITS)) - 1


@inlined
def _slot(slots: Array, key: Any) -> int:
    slot = np.int64((key * _GOLDEN) >> np.uint64(40)) & (len(slots) - 1)
    while slots[slot] and (slots[slot] ^ _GOLDEN * mix(key, 0)) > _ENTRY_BITS:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


@kernel
def hash_table(keys: Array) -> Array:
    slots = np.zeros(1 << int(np.log2(max(len(keys), 1)) + 2), np.uint64)
    for entry, key in enumerate(keys):
        slots[_slot(slots, key)] = _GOLDEN * mix(key, 0) & ~_ENTRY_BITS | np.uint64(entry + 1)
    return slots


@kernel
def phrase_keys(keys: Array, gaps: Array, bounds: Array) -> Array:
    """Return, for each word, the key of its phrase up to it."""
    chains = keys.copy()
    for phrase in range(len(bounds) - 1):
        for i in range(bounds[phrase] + 1, bounds[phrase + 1]):
            chains[i] = extended(chains[i - 1], gaps[i], keys[i])
    return chains
