"""The words of a job that neither WordNet nor a lexicon knows."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from senses.jobs.new_words import candidates_of
from senses.lexicons.records import UnknownWord
from senses.runtime.arrays import Array
from senses.runtime.progress import Progress
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.wsd.candidates import Candidates
from senses.wsd.inventory import ENGLISH, FOREIGN, FUNCTION_WORD, FormIndex
from senses.wsd.tokens import NUMERIC

_NEGATION = re.compile(r"(?i)n\Wt$|^cannot$")  # "isn't" is one token, and in no list
_CONTEXT = 40  # characters on each side of an example's word


def unknown_words(
    derived: DerivedTables, job: str, k: int, progress: Progress
) -> list[UnknownWord]:
    """List the k commonest. They are judged by today's lexicons, so a word that is added leaves."""
    counts: Counter[int] = Counter()
    documents: Counter[int] = Counter()
    first_uses: dict[int, tuple[str, str]] = {}
    last_document: dict[int, str] = {}  # a long one comes in several blocks
    annotator = Annotator(derived, Recipe.of("first-sense"))
    for names, found in candidates_of(annotator, job, "Reading the job", progress):
        tokens, places = found.tokens, _unknown_tokens(found, derived.index)
        texts = np.searchsorted(tokens.bounds, places, "right") - 1
        keys = tokens.keys[places].tolist()
        counts.update(keys)
        for key, place, text in zip(keys, places.tolist(), texts.tolist(), strict=True):
            if key not in first_uses:
                first_uses[key] = _use(found, place, text)
            if last_document.get(key) != names[text]:
                last_document[key] = names[text]
                documents[key] += 1
    ranked = (
        UnknownWord(first_uses[key][0], count, documents[key], first_uses[key][1])
        for key, count in counts.most_common()
    )
    return list(islice((row for row in ranked if not _NEGATION.search(row.word)), k))


def _unknown_tokens(found: Candidates, index: FormIndex) -> Array:
    """Leave out function words, numbers, addresses, parts of known phrases and foreign text."""
    tokens = found.tokens
    is_listed = (np.diff(index.offsets) > 0) | (
        index.flags & (FUNCTION_WORD | ENGLISH | FOREIGN) > 0
    )
    is_unknown = ~np.append(is_listed, False)[found.token_entries] & (tokens.shapes != NUMERIC)
    depth = np.bincount(found.firsts, minlength=len(is_unknown) + 1)
    depth -= np.bincount(found.lasts + 1, minlength=len(depth))
    is_unknown &= np.cumsum(depth)[:-1] == 0
    if found.foreign is not None:
        is_unknown &= ~np.repeat(found.foreign, np.diff(tokens.bounds))
    places = np.flatnonzero(is_unknown)
    # That leaves "2nd" and "'ll", which don't start with a letter.
    openings = tokens.codes[tokens.starts[places]].view("U1")
    return np.asarray(places[np.char.isalpha(openings)])


def _use(found: Candidates, token: int, text: int) -> tuple[str, str]:
    tokens = found.tokens
    start, end = int(tokens.starts[token]), int(tokens.ends[token])
    low, high = tokens.char_bounds[text : text + 2].tolist()
    around = tokens.text[max(start - _CONTEXT, low) : min(end + _CONTEXT, high)].split()
    is_cut_before, is_cut_after = start - _CONTEXT > low, end + _CONTEXT < high
    return tokens.text[start:end], " ".join(around[is_cut_before : len(around) - is_cut_after])
