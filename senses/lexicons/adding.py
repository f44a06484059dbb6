"""Adding a draft to a lexicon, in one transaction that keeps no reader waiting."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.types.json import Jsonb

from senses.db import copy
from senses.db.connection import Connection, connect, long_transaction
from senses.db.statements import statements
from senses.errors import InputError
from senses.lexicons import placing, vectors
from senses.lexicons.drafts import Draft
from senses.lexicons.planning import Plan
from senses.lexicons.records import Addition
from senses.runtime.progress import Progress
from senses.wordnet import forms
from senses.wordnet.reading import Relation, Sense
from senses.wordnet.taxonomy import HYPERNYMS

log = logging.getLogger(__name__)

_SQL = statements("lexicons")
_DESCRIBED = ["name", "pos", "wordnet_offset", "lexname", "lemmas", "definition", "examples"]
_UNPLACED = ["ancestors", "distances", "depths", "descendants", "antonyms"]
_WORTH_ANALYSING = 1000  # senses


@contextmanager
def changing(url: str) -> Iterator[tuple[Connection, int]]:
    """Open the one transaction that may change lexicons, and give the revision that it makes."""
    with connect(url) as connection, long_transaction(connection):
        [(revision,)] = connection.execute(_SQL["lock"])
        connection.execute(_SQL["prepare"])
        yield connection, revision + 1


def add(url: str, draft: Draft, name: str, progress: Progress) -> Addition:
    if not re.fullmatch(r"[^\x00-\x1f\ud800-\udfff]{1,200}", name):
        raise InputError("A lexicon's name has 1 to 200 characters, and no control characters.")
    if not draft.words and not draft.links:
        raise InputError("There is nothing to add: give a row with a lemma.")
    with changing(url) as (connection, revision):
        [(lexicon,)] = connection.execute(_SQL["create"], {"name": name})
        plan = Plan(connection, draft, lexicon)
        _add_synsets_and_senses(connection, plan, lexicon, revision)
        relations = _add_relations(connection, plan, lexicon)
        if plan.senses or relations:
            if len(plan.senses) >= _WORTH_ANALYSING:
                connection.execute(_SQL["analyse"])
            moved = dict.fromkeys(plan.synsets, name)
            moved |= {r.source: plan.relations[r] for r in relations if r.kind in HYPERNYMS}
            placing.place(connection, moved)
            connection.execute(_SQL["add_antonyms"], [lexicon])
            _add_forms(connection, plan)
            if plan.synsets:
                vectors.add_synsets(connection, plan.synsets, progress)
            vectors.renew_words(connection, {sense.lemma for sense in plan.senses})
            connection.execute(_SQL["revise"], [revision])
        connection.execute(_SQL["drop_if_empty"], [lexicon])
    if hidden := [sense.spelling for sense in plan.senses if not forms.is_findable(sense.lemma)]:
        log.warning(
            "Text is read without symbols and file names, so these words can be looked up but "
            "won't be tagged: %s",
            ", ".join(hidden[:10]) + ", ..." * (len(hidden) > 10),
        )
    return Addition(name, len(plan.synsets), len(plan.senses), plan.unchanged, plan.names)


def _add_synsets_and_senses(
    connection: Connection, plan: Plan, lexicon: int, revision: int
) -> None:
    unplaced: list[list[int]] = [[]] * len(_UNPLACED)
    synsets = ((id, lexicon, *synset, *unplaced) for id, synset in plan.synsets.items())
    copy.copy_rows(connection, "synset", ["id", "lexicon", *_DESCRIBED, *_UNPLACED], synsets)
    senses = ((*s, *plan.known[s.synset][1:3], lexicon, revision) for s in plan.senses)
    columns = [*Sense._fields, "synset_name", "pos", "lexicon", "revision"]
    copy.copy_rows(connection, "sense", columns, senses)
    connection.execute(_SQL["list_lemmas"], [revision, list(plan.synsets)])


def _add_relations(connection: Connection, plan: Plan, lexicon: int) -> list[Relation]:
    """Store and return the relations that the store lacks."""
    rows = Jsonb([relation._asdict() for relation in plan.relations])
    return list(map(Relation._make, connection.execute(_SQL["add_relations"], [lexicon, rows])))


def _add_forms(connection: Connection, plan: Plan) -> None:
    """Add the forms of the lemmas that have none. A phrase inflects as the word within it does."""
    words = {word for lemma, _ in plan.forms for word in (lemma, *re.split("[_-]", lemma))}
    known: dict[tuple[str, str], list[str]] = defaultdict(list)
    for form, lemma, pos in connection.execute(_SQL["forms_of"], [list(words)]):
        known[lemma, pos].append(form)
    rows = []
    for (lemma, pos), irregular in plan.forms.items():
        regular = () if (lemma, pos) in known else forms.forms_of_new(lemma, pos, known)
        for form in dict.fromkeys([*regular, *irregular]):
            is_doubtful = len(lemma) == 2 and form not in (lemma, *irregular)
            rows.append({"form": form, "lemma": lemma, "pos": pos, "doubtful": is_doubtful})
    connection.execute(_SQL["add_forms"], [Jsonb(rows)])
