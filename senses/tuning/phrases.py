"""Rebuilding the list of loose phrases, for the methods that take each phrase whole."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from senses.corpus.tagged import TaggedText
from senses.tuning.examples import covering_marks
from senses.wsd.candidates import find_candidates
from senses.wsd.inventory import CLASSES, LOOSE_PHRASE, FormIndex, Inventory
from senses.wsd.tokens import SPACE


def loose_phrases(texts: Sequence[TaggedText], inventory: Inventory, index: FormIndex) -> list[str]:
    """List the phrases, such as "go to", whose words mostly just happen to be adjacent."""
    every_phrase = index._replace(flags=index.flags & ~np.uint8(LOOSE_PHRASE))
    found = find_candidates([text.text for text in texts], every_phrase)
    balance: dict[str, float] = defaultdict(float)
    for word, covering in enumerate(covering_marks(texts, found)):
        last = found.lasts[word]
        if covering and last > found.firsts[word] and found.tokens.gaps[last] == SPACE:
            mark, fit = covering
            if fit < 0 or (mark.word_class and not mark.keys):  # the taggers didn't judge it
                continue
            for sense in found.senses[found.offsets[word] : found.offsets[word + 1]]:
                if inventory.ranks[sense] == 1:
                    # Taggers miss compound nouns more often than such nouns mislead.
                    miss = 0.3 if CLASSES[inventory.classes[sense]] == "n" else 1
                    balance[inventory.lemma(sense)] += 1 if fit == 0 and mark.keys else -miss
    return sorted(lemma for lemma, score in balance.items() if score < -0.8 and "_" in lemma)
