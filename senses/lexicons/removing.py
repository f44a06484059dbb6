"""Removing a lexicon that nothing uses."""

import psycopg

from senses.db.connection import Connection
from senses.db.statements import statements
from senses.errors import InputError
from senses.lexicons import placing, vectors
from senses.lexicons.adding import changing

_SQL = statements("lexicons")


def remove(url: str, name: str) -> None:
    with changing(url) as (connection, revision):
        [(lexicon,)] = connection.execute("SELECT senses._lexicon_id(%s)", [name])
        values = {"lexicon": lexicon}
        if others := _names(connection, "dependants", values):
            raise InputError(
                f"The lexicon {name!r} can't be removed, as others build on its senses: {others}. "
                "Remove those lexicons first."
            )
        _hold_jobs(connection, name)
        if jobs := _names(connection, "users", values):
            raise InputError(
                f"The lexicon {name!r} can't be removed, as jobs use its senses: {jobs}. "
                "First remove those jobs or, if only corrections and pins use the senses, undo those."
            )
        moved = {id: name for (id,) in connection.execute(_SQL["remove_relations"], values)}
        gone = [id for (id,) in connection.execute(_SQL["synsets_of"], values)]
        placing.place(connection, moved, gone)
        lemmas = [lemma for (lemma,) in connection.execute(_SQL["remove_senses"], values)]
        for statement in ("remove_vectors", "remove_forms", "remove_synsets"):
            connection.execute(_SQL[statement], values)
        vectors.renew_words(connection, lemmas)
        connection.execute(_SQL["revise"], [revision])


def _names(connection: Connection, query: str, values: dict[str, int]) -> str:
    return ", ".join(name for (name,) in connection.execute(_SQL[query], values))


def _hold_jobs(connection: Connection, lexicon: str) -> None:
    """Keep every job from being run or corrected, since either may be about to store the senses."""
    connection.execute(statements("jobs")["lock_shelves"])
    connection.execute(_SQL["be_impatient"])
    for id, name in connection.execute(_SQL["jobs"]).fetchall():
        try:
            connection.execute(_SQL["claim"], [id])
            connection.execute(statements("corrections")["share_lock"].format(job=id))
        except psycopg.errors.LockNotAvailable:
            raise InputError(
                f"The lexicon {lexicon!r} can't be removed while the job {name} is running or "
                "being corrected. Try again when that is done."
            ) from None
    connection.execute(_SQL["be_patient"])
