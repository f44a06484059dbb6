"""Finding the one word or span of a text whose sense a caller asks for."""

from typing import NamedTuple

import numpy as np

from senses.errors import InputError, NotFoundError
from senses.runtime.arrays import Array
from senses.tagging.derived import DerivedTables
from senses.wsd.candidates import Candidates, entries_of, with_targets
from senses.wsd.inventory import CLASSES, phrase_keys
from senses.wsd.tokens import tokenise


class Target(NamedTuple):
    """Every use of a word, or else one span of characters."""

    word: str | None
    span: tuple[int, int] | None
    pos: str | None


def locate(found: Candidates, target: Target, derived: DerivedTables) -> tuple[Candidates, Array]:
    """Make the target's uses words that must get a sense, and return their places among the words."""
    text = found.tokens.text
    if target.pos is not None and target.pos not in [*CLASSES, "s"]:
        raise InputError(f"{target.pos!r} is no part of speech; use n, v, a or r.")
    if target.span is None:
        spans = _uses(found, target.word or "", derived)
    elif 0 <= target.span[0] < target.span[1] <= len(text):
        spans = np.array([target.span])
    else:
        raise InputError(
            f"The span {target.span} isn't within the text's {len(text):,} characters."
        )
    spellings = [text[start:end] for start, end in spans.tolist()]
    senses = {spelling: _senses(spelling, target.pos, derived) for spelling in set(spellings)}
    kept = [i for i, spelling in enumerate(spellings) if senses[spelling]]
    if not kept:
        kind = f" with the part of speech {target.pos}" if target.pos else ""
        raise NotFoundError(f"WordNet has no {spellings[0][:80]!r}{kind}.")
    return with_targets(found, spans[kept, 0], spans[kept, 1], [senses[spellings[i]] for i in kept])


def _uses(found: Candidates, word: str, derived: DerivedTables) -> Array:
    """Return the (n, 2) spans of a word as it is spelled or, if there are none, of its forms."""
    tokens = found.tokens
    keys = tokenise([word], derived.index.characters).keys
    firsts = np.arange(max(len(tokens.keys) - len(keys) + 1, 0) if len(keys) else 0)
    for step, key in enumerate(keys):
        firsts = firsts[tokens.keys[firsts + step] == key]
    firsts = firsts[np.diff(firsts, prepend=-len(keys)) >= len(keys)]  # none overlaps another
    lasts = firsts + len(keys) - 1
    if not len(firsts):
        lemma = word.lower().replace(" ", "_")
        own = [s for s in _senses(word, None, derived) if derived.inventory.lemma(s) == lemma]
        places = np.flatnonzero(np.isin(found.senses, own))
        words = np.unique(np.searchsorted(found.offsets, places, "right") - 1)
        firsts, lasts = found.firsts[words], found.lasts[words]
    if not len(firsts):
        raise NotFoundError(f"The text doesn't have the word {word[:80]!r}.")
    return np.stack([tokens.starts[firsts], tokens.ends[lasts]], axis=1)


def _senses(spelling: str, pos: str | None, derived: DerivedTables) -> list[int]:
    index = derived.index
    words = tokenise([spelling], index.characters)
    entries = entries_of(phrase_keys(words.keys, words.gaps, words.bounds)[-1:], index.slots)
    if not len(entries) or entries[0] < 0:
        return []
    senses = index.senses[slice(*index.offsets[entries[0] : entries[0] + 2])]
    if pos is not None:
        senses = senses[derived.inventory.classes[senses] == CLASSES.index(pos.replace("s", "a"))]
    return list(senses.tolist())
