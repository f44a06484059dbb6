"""The record that a job follows a table: making it, keeping it true, and removing it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import psycopg

from senses.db.connection import Connection, connect, long_transaction
from senses.errors import InputError
from senses.following import tables, triggers
from senses.following.statements import execute
from senses.following.tables import Choice, Table
from senses.jobs import contents, editing, ledger
from senses.wsd.custom import CustomMethod


class Layout(NamedTuple):
    """What a table was like when all its rows were last accounted for."""

    oid: int = 0
    names: Mapping[str, int] = {}  # with their columns' numbers
    read: Sequence[str] = ()  # the names and types of the columns that make a document
    parts: Sequence[str] = ()

    @classmethod
    def of(cls, table: Table, choice: Choice) -> Layout:
        read = [*map(table.column, [*choice.key, choice.text]), *choice.fields_of(table)]
        return cls(
            table.oid,
            {column.name: column.number for column in table.columns},
            [f"{column.quoted} {column.type}" for column in read],
            sorted(table.parts),
        )


class Followed(NamedTuple):
    id: int
    job: ledger.Job
    relation: str
    choice: Choice
    layout: Layout
    name: str  # the job's
    has_new_words: bool  # from a lexicon

    def table(self, connection: Connection) -> Table:
        return tables.describe(connection, self.relation, triggers.function(self.id))

    def choice_in(self, table: Table) -> Choice:
        """Return the chosen columns by the names that they have now."""
        now = {column.number: column.name for column in table.columns}
        before = self.layout.names if table.oid == self.layout.oid else {}
        renamed = {name: now[number] for name, number in before.items() if number in now}

        def current(names: Sequence[str]) -> list[str]:
            return [name if name in now.values() else renamed.get(name, name) for name in names]

        key, text, fields = self.choice
        kept = fields and [name for name in current(fields) if name in now.values()]
        choice = Choice(current(key), current([text])[0], kept)
        tables.check(table, choice)
        return choice


def find(
    connection: Connection, *, id: int | None = None, job: str | None = None
) -> Followed | None:
    if not (row := execute(connection, "followed", id, job).fetchone()):
        return None
    own, job_id, shelf, relation, key, text, fields, layout, *rest = row
    choice, seen = Choice(key, text, fields), Layout(**(layout or {}))
    return Followed(own, ledger.Job(job_id, shelf), relation, choice, seen, *rest)


def address(table: Table, choice: Choice) -> str:
    """Return the address of a table's source. A query by the same key has it too."""
    return f"rows by {table.name}." + ", ".join(table.column(name).quoted for name in choice.key)


def register(
    url: str,
    given: str,
    name: str,
    method: str | CustomMethod | None,
    options: Mapping[str, Any],
    **columns: Any,
) -> int:
    """Record that a job follows a table, unless it does, and return the record's id."""
    with connect(url) as connection:
        table = tables.find(connection, given)
        if followed := find(connection, job=name):
            _check_same(connection, followed, table, name, **columns)
            return followed.id
        choice = tables.choose(connection, table, **columns)
    job = editing.find_or_create(url, name, method, options, is_small=False)
    with ledger.claimed(url, job) as record, connect(url) as connection:
        ledger.check_unfollowed(record)
        sources, own = contents.sources(connection, job), address(table, choice)
        others = [source for source in sources if source.address != own]
        if others and record.documents:
            raise InputError(
                f"The job {name!r} holds documents that didn't come from {table.name} by this "
                "key, and following would delete them. Name a new job with --job."
            )
        _, settings = editing.prepare(url, record, method, options)
        with connection.transaction():
            contents.remove_sources(connection, job, [source.id for source in others])
            contents.source_at(connection, job, own, table.name)
            execute(connection, "register", job.id, table.name, *choice)
            ledger.finish(connection, ledger.start(connection, job, settings, [table.name]))
            followed = find(connection, job=name)
    assert followed
    return followed.id


def _check_same(
    connection: Connection,
    followed: Followed,
    table: Table,
    name: str,
    *,
    text_field: str | None,
    id_field: str | None,
    fields: Sequence[str] | None,
) -> None:
    with suppress(InputError):
        if followed.table(connection).oid == table.oid:
            choice = followed.choice_in(table)
            if choice == (
                choice.key if id_field is None else [table.column(id_field).name],
                choice.text if text_field is None else table.column(text_field).name,
                choice.fields if fields is None else tables.names_in(table, fields),
            ):
                return
    raise InputError(
        f"The job {name!r} follows the column {followed.choice.text!r} of {followed.relation} by "
        f"the key {', '.join(followed.choice.key)}. To follow it otherwise, or if one of those is "
        f"gone, first run `senses unfollow {shlex.quote(name)}`."
    )


@contextmanager
def attending(url: str, followed: int, patience: float = 1) -> Iterator[Connection]:
    """Be a job's one follower, for as long as the connection that is yielded lasts."""
    with connect(url) as connection, long_transaction(connection):
        try:
            execute(connection, "attend", id=followed, milliseconds=round(1000 * patience))
        except psycopg.errors.LockNotAvailable:
            raise ledger.BusyError("Another process is following this job's table.") from None
        yield connection


def unfollow(url: str, name: str) -> bool:
    """Stop following, and tell whether the job did. Its follower, if it has one, ends."""
    with connect(url) as connection:
        if not (followed := find(connection, job=name)):
            return False
        triggers.remove(connection, followed.id)
        with suppress(ledger.BusyError), attending(url, followed.id, editing.PATIENCE):
            pass
        # Apart, so that the user's table isn't locked meanwhile.
        with long_transaction(connection):
            execute(connection, "clear_queues")
    return True
