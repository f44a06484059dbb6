"""Joining users' own senses to WordNet's inventory and index. WordNet's keep their numbers."""

import numpy as np

from senses.runtime.arrays import Array, offsets_of
from senses.wsd.candidates import entries_of
from senses.wsd.inventory import (
    LOOSE_PHRASE,
    NEEDS_HYPHEN,
    PROPER_PHRASE,
    STARTS_PHRASE,
    FormIndex,
    Inventory,
    hash_table,
)

_LIMITS = np.uint8(PROPER_PHRASE | NEEDS_HYPHEN | LOOSE_PHRASE)


def joined_inventory(wordnet: Inventory, own: Inventory) -> Inventory:
    """Append senses whose synsets and ranks are the store's, and the names of the new synsets."""
    joined = Inventory(*map(np.concatenate, zip(wordnet, own, strict=True)))
    places = np.searchsorted(wordnet.keys, own.keys[own.by_key], sorter=wordnet.by_key)
    return joined._replace(by_key=np.insert(wordnet.by_key, places, own.by_key + len(wordnet.keys)))


def joined_entries(wordnet: FormIndex, own: FormIndex) -> Array:
    """Return the entry that each of `own`'s has in the joined index."""
    entries = entries_of(own.keys, wordnet.slots)
    entries[entries < 0] = len(wordnet.keys) + np.arange(np.count_nonzero(entries < 0))
    return entries


def sense_counts(index: FormIndex, entries: Array) -> Array:
    """Count the candidates of entries, which may lie past the index's end."""
    return np.append(np.diff(index.offsets), 0)[np.minimum(entries, len(index.keys))]


def rivals(wordnet: FormIndex, own: FormIndex) -> dict[int, Array]:
    """Map each own sense whose lemma is a form in WordNet to the senses that it has there."""
    entries = np.repeat(joined_entries(wordnet, own), np.diff(own.offsets))
    contested = np.flatnonzero((own.inflected == 0) & (sense_counts(wordnet, entries) > 0))
    return {
        sense: wordnet.senses[wordnet.offsets[entry] : wordnet.offsets[entry + 1]]
        for sense, entry in zip(own.senses[contested].tolist(), entries[contested], strict=True)
    }


def joined_index(wordnet: FormIndex, own: FormIndex, inventory: Inventory, first: int) -> FormIndex:
    """Add an index of the senses that the joined `inventory` has from `first` on."""
    entries = joined_entries(wordnet, own)
    new_keys = own.keys[entries >= len(wordnet.keys)]
    keys, flags = np.append(wordnet.keys, new_keys), np.pad(wordnet.flags, (0, len(new_keys)))
    # A phrase is limited to some spellings only if all its senses are.
    ours = np.where(np.diff(own.offsets) > 0, own.flags, _LIMITS)
    theirs = np.where(sense_counts(wordnet, entries) > 0, flags[entries], _LIMITS)
    flags[entries] = flags[entries] & ~_LIMITS | ours & theirs & _LIMITS | own.flags & STARTS_PHRASE

    offsets = np.pad(wordnet.offsets, (0, len(new_keys)), "edge")
    owners = np.repeat(entries, np.diff(own.offsets))
    senses = own.senses + first
    places, is_apart = offsets[owners + 1], np.ones(len(senses), bool)
    is_new = np.ones(len(senses), bool)
    for i in np.flatnonzero(offsets[owners] < places):
        start, sense = offsets[owners[i]], senses[i]
        others = wordnet.senses[start : places[i]]
        is_new[i] = inventory.synsets[sense] not in inventory.synsets[others]
        if siblings := [n for n, other in enumerate(others) if _alike(inventory, sense, other)]:
            places[i], is_apart[i] = start + siblings[-1] + 1, False  # a lemma's stay in rank
    order = np.lexsort((is_apart, places, owners))
    order = order[is_new[order]]
    sizes = np.diff(offsets) + np.bincount(owners[order], minlength=len(keys))
    return FormIndex(
        wordnet.characters,
        hash_table(keys),
        flags,
        offsets_of(sizes).astype(np.int32),
        np.insert(wordnet.senses, places[order], senses[order]),
        np.insert(wordnet.inflected, places[order], own.inflected[order]),
        keys,
    )


def _alike(inventory: Inventory, sense: int, other: int) -> bool:
    is_same_class = inventory.classes[sense] == inventory.classes[other]
    return bool(is_same_class) and inventory.lemma(sense) == inventory.lemma(other)
