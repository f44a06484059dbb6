"""Morphy's rules and exception lists, run backwards into a table of word forms."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from senses.wordnet.reading import WordNet

# Morphy's endings, each with what replaces it, in NLTK's order.
_SUFFIX_RULES = {
    "n": "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    "v": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "a": "er: est: er:e est:e",
    "r": "",
}
# What follows the word that takes a noun's plural, where that word isn't the last.
_AFTER_THE_HEAD = re.compile(
    r"""[_-](?:of|in|at|on|to|by|for|from|under|with|de|du)[_-]  # ladies-in-waiting
      | [_-](?:general|major|martial|royal|laureate|public|politic|apparent|presumptive|errant
              |elect|designate|plenipotentiary|extraordinary)$  # attorneys general
      | (?:(?<=er)|(?<=ing))[_-](?:by|up|on|off|in|out|over|down)$  # passers-by
      | (?<=\w)ful$  # spoonsful""",
    re.VERBOSE,
)


class WordForm(NamedTuple):
    form: str
    position: int
    lemma: str
    pos: str
    plausible: bool


def word_forms(wordnet: WordNet, stop_words: Collection[str]) -> Iterator[WordForm]:
    """List each form's lemmas in the order of NLTK's `synsets(form)`.

    Morphy reads "hated" as a form of "hat" too; such readings are kept, as MSSA needs them, but
    aren't plausible. Lemmas that inflect before their end ("took_place", "spoonsful") are added.
    """
    readings: dict[str, dict[tuple[str, str], bool]] = defaultdict(dict)
    for pos in "nvar":
        lemmas = dict.fromkeys(wordnet.lemmas[pos])
        inflections = defaultdict(list)
        for lemma in lemmas:
            readings[lemma][lemma, pos] = True
        for form, lemma, plausible in _inflected(wordnet.exceptions[pos], pos, lemmas):
            readings[form][lemma, pos] = plausible or readings[form].get((lemma, pos), False)
            if plausible:
                inflections[lemma].append(form)
        for form, lemma in inflected_within(pos, lemmas, inflections):
            readings[form][lemma, pos] = True
    for form in sorted(readings):
        found = readings[form]
        # A two-letter noun takes an "s" only where that makes no other word: "ads", but not "gas".
        is_short_plural = (
            len(form) == 3 and re.fullmatch("[a-z][a-rt-z]s", form) and (form[:2], "n") in found
        )
        if is_short_plural and form not in stop_words and not any(found.values()):
            found[form[:2], "n"] = True
        for position, ((lemma, pos), plausible) in enumerate(found.items()):
            yield WordForm(form, position, lemma, pos, plausible)


def forms_of_new(lemma: str, pos: str, known: Mapping[tuple[str, str], Sequence[str]]) -> list[str]:
    """List the forms of a lemma that WordNet lacks, given the forms of the words that it has."""

    def inflections(word: str) -> Sequence[str]:
        return known.get((word, pos)) or _regular(word, pos)

    words = re.split("[_-]", lemma)
    inner = {word: inflections(word) for word in words[:-1] if word}
    found = [lemma, *(form for form, _ in inflected_within(pos, [lemma], inner))]
    if words[-1] and (pos == "n" or "_" not in lemma):
        found += [lemma.removesuffix(words[-1]) + form for form in inflections(words[-1])]
    return found


def is_findable(lemma: str) -> bool:
    """Tell whether text can show a lemma. The tokeniser would take "c++" for "c", and hides "node.js"."""
    return not re.search(r"^\W|[^\w.!]$|\.[^\W_]{2}", lemma)


def _regular(word: str, pos: str) -> list[str]:
    """Morphy leaves "blogged" and "gamified" to its lists of exceptions, which a new word isn't in."""
    suffixes = {"v": ("ed", "ing"), "a": ("er", "est")}.get(pos, ())
    spelled = []
    if re.search("(?:[^aeiou]|^|qu)[aeiou][bdgklmnprtvz]$", word):
        spelled = [word + word[-1] + suffix for suffix in suffixes]
    elif re.search("[^aeiou]y$", word):
        spelled = [f"{word[:-1]}i{suffix}" for suffix in suffixes if suffix != "ing"]
    rows = _inflected(dict.fromkeys(spelled, (word,)), pos, [word])
    is_short_noun = pos == "n" and len(word) == 2 and not word.endswith("s")
    return [form for form, _, plausible in rows if plausible] + [f"{word}s"] * is_short_noun


def inflected_within(
    pos: str, lemmas: Iterable[str], inflections: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, str]]:
    """Yield (form, lemma) for the lemmas that inflect a word before their end."""
    for lemma in lemmas:
        if pos == "v" and "_" in lemma:
            start, end = 0, lemma.index("_")
        elif pos == "n" and (after := _AFTER_THE_HEAD.search(lemma)):
            end = after.start()
            start = max(lemma.rfind("_", 0, end), lemma.rfind("-", 0, end)) + 1
            start = 0 if lemma[:end] in inflections else start
        else:
            continue
        for form in inflections.get(lemma[start:end], ()):
            yield lemma[:start] + form + lemma[end:], lemma


def _inflected(
    exceptions: Mapping[str, Sequence[str]], pos: str, lemmas: Collection[str]
) -> Iterator[tuple[str, str, bool]]:
    for form, bases in exceptions.items():
        yield from ((form, lemma, True) for lemma in bases if lemma in lemmas)
    for suffix, ending in (rule.split(":") for rule in _SUFFIX_RULES[pos].split()):
        for lemma in [lemma for lemma in lemmas if lemma.endswith(ending)]:
            form = lemma.removesuffix(ending) + suffix
            if form not in exceptions:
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
