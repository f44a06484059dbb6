"""Telling the documents that aren't English, whose "coin" and "pie" have no sense of WordNet's.

Each word counts for or against English, by the log of how much commoner its kind is in other
languages. Names and numbers don't count. A library of language identification would take several
times as long as all of `fast`.
"""

import numpy as np

from senses.runtime.arrays import Array, kernel
from senses.wsd.inventory import ENGLISH, FOREIGN, FormIndex
from senses.wsd.tokens import LOWER, NUMERIC, Tokens

_FOREIGN_FUNCTION_WORD = _OTHER_SCRIPT = 3.0
_ENGLISH_FUNCTION_WORD = -3.0
_UNKNOWN, _KNOWN = 1.25, -1.0  # so jargon with no function words is English until half is unknown
_CONVINCING = 5.5  # a few unknown words make no foreign document
_FIRST_OF_OTHER_SCRIPTS = 0x370  # Greek


def foreign_documents(tokens: Tokens, entries: Array, index: FormIndex) -> Array:
    """Return a boolean a document. `entries` has each token's entry in the index, or -1."""
    return _judge(tokens.codes, tokens.bounds, tokens.starts, tokens.shapes, entries, index.flags)


@kernel
def _judge(
    codes: Array, bounds: Array, starts: Array, shapes: Array, entries: Array, flags: Array
) -> Array:
    foreign = np.zeros(len(bounds) - 1, np.bool_)
    for document in range(len(foreign)):
        evidence = 0.0
        for i in range(bounds[document], bounds[document + 1]):
            entry = entries[i]
            if shapes[i] == NUMERIC:
                continue
            if entry >= 0 and flags[entry] & ENGLISH:
                evidence += _ENGLISH_FUNCTION_WORD
            elif entry >= 0 and flags[entry] & FOREIGN:
                evidence += _FOREIGN_FUNCTION_WORD if shapes[i] == LOWER else _UNKNOWN
            elif entry >= 0:
                evidence += _KNOWN if shapes[i] == LOWER else 0.0
            elif codes[starts[i]] >= _FIRST_OF_OTHER_SCRIPTS:
                evidence += _OTHER_SCRIPT
            elif shapes[i] == LOWER:
                evidence += _UNKNOWN
        foreign[document] = evidence >= _CONVINCING
    return foreign
