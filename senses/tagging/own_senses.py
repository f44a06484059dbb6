"""How the lexicons' tables join WordNet's, for the methods that have weights."""

import numpy as np

from senses.runtime.arrays import Array
from senses.runtime.patches import Patch
from senses.tagging.derived import Tables, new_synsets
from senses.tagging.parts import OwnPart, WordNetPart
from senses.wsd import extending
from senses.wsd.inventory import FUNCTION_WORD


def contextual_patches(
    wordnet: WordNetPart, own: OwnPart, tables: Tables, own_tables: Tables
) -> dict[str, Patch]:
    patches = {
        "synset_vectors": new_synsets(own, own_tables["synset_vectors"]),
        "priors": _fair_priors(wordnet, own, tables["priors"], np.logaddexp),
    }
    if "adjusted_rows" in own_tables:
        patches["adjusted_rows"] = _new_senses(wordnet, own_tables["adjusted_rows"])
    return patches


def fast_patches(
    wordnet: WordNetPart, own: OwnPart, tables: Tables, own_tables: Tables
) -> dict[str, Patch]:
    """A word that WordNet knows tells its neighbours what it always did."""
    entries = extending.joined_entries(wordnet.index, own.index)
    known = len(wordnet.index.keys)
    is_function_word = np.append(wordnet.index.flags, 0)[np.minimum(entries, known)] & FUNCTION_WORD
    has_senses = np.diff(own.index.offsets) > 0
    is_known = (extending.sense_counts(wordnet.index, entries) > 0) | (is_function_word > 0)
    changed = np.flatnonzero(~is_known & (has_senses | (entries >= known)))
    # The start of a new phrase counts as unknown, as before; and the last vector stays zero.
    tags = np.where(has_senses, own_tables["tags"], -1)
    places = np.append(entries[changed], entries.max(initial=known - 1) + 1)
    return {
        "tags": Patch(entries[changed], tags[changed]),
        "word_vectors": Patch(places, own_tables["word_vectors"][np.append(changed, -1)]),
        "sense_vectors": _new_senses(wordnet, own_tables["sense_vectors"]),
        "priors": _fair_priors(wordnet, own, tables["priors"], np.maximum),
    }


def _fair_priors(wordnet: WordNetPart, own: OwnPart, priors: Array, combine: np.ufunc) -> Patch:
    """An own sense has no count and the last rank, yet users add what their texts often mean.

    So it is as likely as its word's senses in WordNet together: those of its word class, if any.
    `fast` is too easily swayed for that, and takes the commonest of them. A word that is new counts
    as one of WordNet's commonest hundredth.
    """
    fair = np.full(len(own.inventory.keys), np.quantile(priors, 0.99), priors.dtype)
    for sense, rivals in extending.rivals(wordnet.index, own.index).items():
        alike = rivals[wordnet.inventory.classes[rivals] == own.inventory.classes[sense]]
        fair[sense] = combine.reduce(priors[alike if len(alike) else rivals])
    return _new_senses(wordnet, fair)


def _new_senses(wordnet: WordNetPart, rows: Array) -> Patch:
    return Patch(len(wordnet.inventory.keys) + np.arange(len(rows)), rows)
