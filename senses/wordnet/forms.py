"""Morphy's rules and exception lists, run backwards into a table of word forms."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from senses.wordnet.reading import WordNet


class WordForm(NamedTuple):
    form: str
    position: int
    lemma: str
    pos: str
    plausible: bool


def word_forms(wordnet: WordNet, stop_words: Collection[str]) -> Iterator[WordForm]:
    """List each form's lemmas in the order of NLTK's `synsets(form)`.

    Morphy reads "hated" as a form of "hat" too; such readings are kept, as MSSA needs them, but
    aren't plausible. Phrases that inflect their first word ("took_place") are added.
    """
    readings: dict[str, dict[tuple[str, str], bool]] = defaultdict(dict)
    for pos in "nvar":
        lemmas = {lemma: None for lemma, offsets in wordnet.index.items() if pos in offsets}
        inflections = defaultdict(list)
        for lemma in lemmas:
            readings[lemma][lemma, pos] = True
        for form, lemma, plausible in _inflected(wordnet, pos, lemmas):
            readings[form][lemma, pos] = plausible or readings[form].get((lemma, pos), False)
            if plausible:
                inflections[lemma].append(form)
        for lemma in lemmas:
            head, _, rest = lemma.partition("_")
            if rest and (pos == "v" or (pos == "n" and rest.startswith(("of_", "in_")))):
                for form in inflections.get(head, []):
                    readings[f"{form}_{rest}"][lemma, pos] = True
    for form, found in sorted(readings.items()):
        # A two-letter noun takes an "s" only where that makes no other word: "ads", but not "gas".
        is_short_plural = re.fullmatch("[a-z][a-rt-z]s", form) and (form[:2], "n") in found
        if is_short_plural and form not in stop_words and not any(found.values()):
            found[form[:2], "n"] = True
        for position, ((lemma, pos), plausible) in enumerate(found.items()):
            yield WordForm(form, position, lemma, pos, plausible)


def _inflected(
    wordnet: WordNet, pos: str, lemmas: dict[str, None]
) -> Iterator[tuple[str, str, bool]]:
    exceptions = wordnet.exceptions(pos)
    for form, bases in exceptions.items():
        yield from ((form, lemma, True) for lemma in bases if lemma in lemmas)
    for suffix, ending in wordnet.suffix_rules(pos):
        for lemma in lemmas:
            form = lemma.removesuffix(ending) + suffix
            if lemma.endswith(ending) and form not in exceptions:
                doubles = lemma in exceptions.get(lemma + lemma[-1] + suffix, ())
                yield form, lemma, _is_plausible(lemma, pos, suffix, ending, doubles)


def _is_plausible(lemma: str, pos: str, suffix: str, ending: str, doubles: bool) -> bool:
    """Say whether English spells the form so; `doubles` marks hat, hatted."""
    if len(lemma) < 2 or (pos != "n" and "_" in lemma) or (pos == "a" and len(lemma) < 3):
        return False
    if suffix == "s":
        return not lemma.endswith("s") and (len(lemma) > 2 or pos == "v")
    if ending:
        return True
    if suffix == "es":
        return lemma.endswith(("s", "x", "z", "ch", "sh", "o"))
    if lemma.endswith("e"):
        return suffix == "ing"
    # Longer words double in Britain only: travelled, traveled.
    return not (doubles and len(re.findall("[aeiou]+", lemma)) == 1)
