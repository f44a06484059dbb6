"""Part definitions from examples anew, and add plurals such as "attorneys general".

Vectors stay as they are. The rules here are copies of those that senses 0.2.0 loads by, so that this
revision does the same whatever becomes of them.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alembic import op

revision = "0003"
down_revision = "0002"

_GLOSSES = """
SELECT id, definition, examples FROM senses.synset WHERE examples <> '{}' OR definition ~ '"'"""
_MEND = "UPDATE senses.synset SET definition = %s, examples = %s WHERE id = %s"
_NOUNS = "SELECT form, lemma FROM senses.word_form WHERE pos = 'n' AND plausible"
_ADD_FORM = """
WITH known AS (
    UPDATE senses.word_form SET plausible = true
    WHERE form = %(form)s AND lemma = %(lemma)s AND pos = 'n' RETURNING 1)
INSERT INTO senses.word_form (form, position, lemma, pos, plausible)
SELECT %(form)s, (SELECT count(*) FROM senses.word_form WHERE form = %(form)s), %(lemma)s, 'n', true
WHERE NOT EXISTS (SELECT FROM known)"""

_REGULAR = re.compile(r'([^"]*?)[; ]*((?:; "[^";]+")*)')
# A quotation that follows one of these words, or stands in brackets, belongs to the definition.
_CUE = r"\b(?:as|in|of|or|by|to|the|phrases?|expressions?|terms?|words?|called|meaning)"
_INLINE = re.compile(rf'\([^()]*\)|{_CUE} "[^"]*"')
_LEAD_IN = re.compile(r"(?:[;:,. ]|\b(?:as in )?e\.g\.|\bfor example|(?<=[;,] )as in)*$")
_BREAK = re.compile(
    r"""(?<=[")])\ *; | ;\ *(?=["(])(?!"\ )  # a semicolon beside a quotation mark or a bracket
      | (?<=")(?:\ or|[,.:])?\ +(?="\S)  # two quotations with no semicolon
      | (?<=")\ (?=\(`) | (?<=\))\ (?=")  # a note beside a quotation
      | (?<=\w)"(?=\w\w)  # one mark for two""",
    re.VERBOSE,
)
_NOTE = re.compile(r'\(.*\)$|"[^"]*" (?:is|are|means) |[^"]*$|[^"]*\b(?:as|in) "')
_QUOTED = re.compile(r'"(.*)"(?! (?:s?he|they|said)\b)[^"]*')
# What follows the word that takes a noun's plural, where that word isn't the last.
_AFTER_THE_HEAD = re.compile(
    r"""[_-](?:of|in|at|on|to|by|for|from|under|with|de|du)[_-]  # ladies-in-waiting
      | [_-](?:general|major|martial|royal|laureate|public|politic|apparent|presumptive|errant
              |elect|designate|plenipotentiary|extraordinary)$  # attorneys general
      | (?:(?<=er)|(?<=ing))[_-](?:by|up|on|off|in|out|over|down)$  # passers-by
      | (?<=\w)ful$  # spoonsful""",
    re.VERBOSE,
)


def upgrade() -> None:
    connection: Any = op.get_bind().connection.driver_connection
    with connection.cursor() as cursor:
        _mend_glosses(cursor)
        _add_plurals(cursor)


def _mend_glosses(cursor: Any) -> None:
    lines = Path(__file__).with_name("0003_quotations.txt").read_text("utf-8").splitlines()
    known = {key: places for key, *places in map(str.split, lines) if key != "#"}
    mended = [
        (*_split_gloss(whole_gloss(definition, examples, known[key])), id)
        for id, definition, examples in cursor.execute(_GLOSSES).fetchall()
        if (key := gloss_key(definition, examples)) in known
    ]
    cursor.executemany(_MEND, mended)


def gloss_key(definition: str, examples: list[str]) -> str:
    return hashlib.sha256("\n".join([definition, *examples]).encode()).hexdigest()[:12]


def whole_gloss(definition: str, examples: list[str], places: list[str]) -> str:
    """Put back the quotations that were cut out of a gloss."""
    gloss, done = "", 0
    for example, place in zip(examples, places, strict=True):
        end = int(place) if place.isdigit() else len(definition)
        gloss += definition[done:end] + {";": "; ", "_": " "}.get(place, "") + f'"{example}"'
        done = end
    return gloss + definition[done:]


def _split_gloss(gloss: str) -> tuple[str, list[str]]:
    """Return the definition, with any notes on usage, and the examples without their authors."""
    gloss = gloss.strip()
    if regular := _REGULAR.fullmatch(gloss):
        return regular[1].strip("; "), regular[2].split('"')[1::2]
    start = _INLINE.sub(lambda inline: "_" * len(inline[0]), gloss).find('"')
    if start < 0:
        return gloss.strip("; "), []
    if not gloss[start + 1 : start + 2].strip("; "):  # it closes an example that was never opened
        start = gloss.rfind(";", 0, start) + 1
        if not start:
            return gloss.replace('"', "", 1).strip("; "), []
    parts, examples = [_LEAD_IN.sub("", gloss[:start], count=1)], []
    for piece in _BREAK.split(gloss[start:]):
        piece = piece.strip("; ")
        if _NOTE.match(piece):
            parts.append(piece)
        elif quoted := _QUOTED.fullmatch(piece):
            examples.append(quoted[1].strip(";: "))
        else:
            examples.append(piece.strip('";: ') if piece.count('"') % 2 else piece)
    return "; ".join(filter(None, parts)), list(filter(None, examples))


def _add_plurals(cursor: Any) -> None:
    readings = set(cursor.execute(_NOUNS).fetchall())
    inflections = defaultdict(list)
    for form, lemma in readings:
        if form != lemma:
            inflections[lemma].append(form)
    found = set(_plurals_within({lemma for _, lemma in readings}, inflections))
    new = [{"form": form, "lemma": lemma} for form, lemma in sorted(found - readings)]
    cursor.executemany(_ADD_FORM, new)


def _plurals_within(
    lemmas: set[str], inflections: dict[str, list[str]]
) -> Iterator[tuple[str, str]]:
    """Yield (form, lemma) for the nouns that inflect a word before their end."""
    for lemma in lemmas:
        if after := _AFTER_THE_HEAD.search(lemma):
            end = after.start()
            start = max(lemma.rfind("_", 0, end), lemma.rfind("-", 0, end)) + 1
            start = 0 if lemma[:end] in inflections else start
            for form in inflections.get(lemma[start:end], ()):
                yield lemma[:start] + form + lemma[end:], lemma
