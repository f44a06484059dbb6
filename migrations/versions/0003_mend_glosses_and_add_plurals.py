"""Part definitions from examples anew, and add plurals such as "attorneys general".

Vectors stay as they are.
"""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from alembic import op

from senses.wordnet.forms import inflected_within
from senses.wordnet.glosses import split_gloss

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


def upgrade() -> None:
    connection: Any = op.get_bind().connection.driver_connection
    with connection.cursor() as cursor:
        _mend_glosses(cursor)
        _add_plurals(cursor)


def _mend_glosses(cursor: Any) -> None:
    lines = Path(__file__).with_name("0003_quotations.txt").read_text("utf-8").splitlines()
    known = {key: places for key, *places in map(str.split, lines) if key != "#"}
    mended = [
        (*split_gloss(whole_gloss(definition, examples, known[key])), id)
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


def _add_plurals(cursor: Any) -> None:
    readings = set(cursor.execute(_NOUNS).fetchall())
    inflections = defaultdict(list)
    for form, lemma in readings:
        if form != lemma:
            inflections[lemma].append(form)
    found = set(inflected_within("n", {lemma for _, lemma in readings}, inflections))
    new = [{"form": form, "lemma": lemma} for form, lemma in sorted(found - readings)]
    cursor.executemany(_ADD_FORM, new)
