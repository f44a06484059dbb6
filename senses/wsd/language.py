"""Telling the documents that aren't English, whose "coin" and "pie" have no sense of WordNet's.

Each word counts for or against English, by the log of how much commoner its kind is in other
languages. Names and numbers don't count. A library of language identification would take several
times as long as all of `fast`.
"""

import numpy as np

from senses.runtime.arrays import Array, kernel
from senses.wsd.inventory import ENGLISH, FOREIGN, FormIndex
from senses.wsd.tokens import LOWER, NUMERIC, Tokens

_FOREIGN_FUNCTION_WORD, _OTHER_SCRIPT, _UNKNOWN, _KNOWN, _ENGLISH_FUNCTION_WORD = (
    3,
    3,
    1.5,
    -0.5,
    -3,
)
_CONVINCING = 5.5  # a few unknown words make no foreign document
_FIRST_OF_OTHER_SCRIPTS = 0x370  # Greek
_ENGLISH_SHARE = 0.1  # with this many function words, jargon is still English


def foreign_documents(tokens: Tokens, entries: Array, index: FormIndex) -> Array:
    """Return a boolean a document. `entries` has each token's entry in the index, or -1."""
    return _judge(tokens.codes, tokens.bounds, tokens.starts, tokens.shapes, entries, index.flags)


@kernel
def _judge(
    codes: Array, bounds: Array, starts: Array, shapes: Array, entries: Array, flags: Array
) -> Array:
    foreign = np.zeros(len(bounds) - 1, np.bool_)
    for document in range(len(foreign)):
        evidence, english, words = 0.0, 0, 0
        for i in range(bounds[document], bounds[document + 1]):
            entry = entries[i]
            if shapes[i] == NUMERIC:
                continue
            words += 1
            if entry >= 0 and flags[entry] & ENGLISH:
                evidence, english = evidence + _ENGLISH_FUNCTION_WORD, english + 1
            elif entry >= 0 and flags[entry] & FOREIGN:
                evidence += _FOREIGN_FUNCTION_WORD if shapes[i] == LOWER else _UNKNOWN
            elif entry >= 0:
                evidence += _KNOWN
            elif codes[starts[i]] >= _FIRST_OF_OTHER_SCRIPTS:
                evidence += _OTHER_SCRIPT
            elif shapes[i] == LOWER:
                evidence += _UNKNOWN
        foreign[document] = evidence >= _CONVINCING and english < _ENGLISH_SHARE * words
    return foreign
