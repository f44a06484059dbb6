"""Telling an own sense from WordNet's senses of its word, by the texts that each comes with.

The encoder reads the word in the own sense's definition and examples, and in those of its rivals.
The sense then gains where a use is nearer the first of the two means, and loses where it is not.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from senses.db.statements import statements
from senses.runtime.arrays import Array, cached_arrays
from senses.tagging.derived import DerivedTables, Tables
from senses.tagging.parts import OwnPart
from senses.wsd import extending
from senses.wsd.candidates import find_candidates

if TYPE_CHECKING:
    from senses.wsd.contextual import Contextual

_MARGIN = 3  # the log odds gained at one mean, and lost at the other; 2 and 4 do as well
_RIVALS, _RIVALS_EXAMPLES = 6, 2  # the commonest; each text takes the encoder's time
_MOST_SENSES = 2000  # of one addition
_AT_ONCE = 100

_Text = tuple[int, str]
"""A text, after the sense that a word of it has."""
_Case = tuple[list[_Text], list[_Text]]
"""An own sense's texts, and its rivals'."""


def adjustments(
    derived: DerivedTables, own: OwnPart, method: Contextual, tables: Tables, weights: str
) -> dict[str, Array]:
    """Return the tables of `wsd.adjustments`: any that the weights have, with the contrasts added."""
    width = method.synset_vectors.shape[1] + 1
    rows = np.array(tables.get("adjusted_rows", np.full(len(derived.inventory.keys), -1, np.int32)))
    found = [tables.get("adjustments", np.zeros((0, width), np.float32))]
    for cases in _cases_by_addition(derived, own):
        # What an addition's texts give doesn't depend on later additions, and so outlasts them.
        texts = [[[text for _, text in side] for side in case] for case in cases.values()]
        folder = derived.wordnet.folder("contrasts", (weights, texts))
        compute = partial(_contrasts, derived, method, list(cases.values()))
        contrasts, senses = np.array(cached_arrays(folder, compute)["contrasts"]), list(cases)
        tuned = rows[senses] >= 0
        contrasts[tuned] += found[0][rows[senses][tuned]]
        rows[senses] = sum(map(len, found)) + np.arange(len(senses))
        found.append(contrasts)
    return {"adjusted_rows": rows, "adjustments": np.concatenate(found)}


def _cases_by_addition(derived: DerivedTables, own: OwnPart) -> list[dict[int, _Case]]:
    inventory, first = derived.inventory, len(derived.wordnet.inventory.keys)
    contests: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for sense, rivals in sorted(extending.rivals(derived.wordnet.index, own.index).items()):
        if len(contest := contests[own.revisions[sense]]) < _MOST_SENSES:
            order = np.lexsort((inventory.ranks[rivals], -inventory.counts[rivals]))
            contest[first + sense] = rivals[order[:_RIVALS]].tolist()
    senses = [s for one in contests.values() for key, rivals in one.items() for s in (key, *rivals)]
    ids = inventory.synsets[senses].tolist()
    glosses = {id: gloss for id, *gloss in derived.rows(statements("derived")["glosses"], ids)}

    def texts(sense: int, most: int | None = None) -> list[_Text]:
        definition, examples = glosses[inventory.synsets[sense]]
        sentences = [f"{text[:1].upper()}{text[1:].rstrip('.')}." for text in examples[:most]]
        entry = f"{inventory.lemma(sense).replace('_', ' ')}: {definition}."
        return [(sense, text) for text in (entry, *sentences)]

    return [
        {
            sense: (texts(sense), [t for rival in rivals for t in texts(rival, _RIVALS_EXAMPLES)])
            for sense, rivals in contest.items()
        }
        for contest in contests.values()
    ]


def _contrasts(derived: DerivedTables, method: Contextual, cases: Sequence[_Case]) -> Tables:
    """Return a vector and a bias for each case; zeros where a side has no use of the word."""
    result = np.zeros((len(cases), method.synset_vectors.shape[1] + 1), np.float32)
    for start in range(0, len(cases), _AT_ONCE):
        some = cases[start : start + _AT_ONCE]
        vectors = _read(derived, method, [text for case in some for side in case for text in side])
        for row, case in enumerate(some, start):
            sides = [[vectors[text] for text in side if text in vectors] for side in case]
            if all(sides):
                ours, theirs = (np.mean(side, axis=0) for side in sides)
                slope = 2 * _MARGIN * (ours - theirs) / max(np.sum((ours - theirs) ** 2), 1e-9)
                result[row] = [*slope, -slope @ (ours + theirs) / 2]
    return {"contrasts": result}


def _read(derived: DerivedTables, method: Contextual, texts: list[_Text]) -> dict[_Text, Array]:
    """Return the vector of the first word in each text that may have its sense."""
    found = find_candidates([text for _, text in texts], derived.index, nested=True)
    words = np.repeat(np.arange(len(found.firsts)), np.diff(found.offsets))
    owners = np.searchsorted(found.bounds, words, "right") - 1
    places = np.flatnonzero(found.senses == np.array([sense for sense, _ in texts])[owners])
    vectors = method.word_vectors(found)
    return {texts[owners[place]]: vectors[words[place]] for place in places[::-1]}
