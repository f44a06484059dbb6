"""Making and undoing corrections and pins. Each call is one transaction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from senses.corrections import storage
from senses.corrections.overlay import Derived, pins_of
from senses.corrections.requests import Request, Resolver, labelled
from senses.corrections.results import Correction
from senses.corrections.rewriting import rewrite
from senses.corrections.storage import WHOLE, Job, Span
from senses.db.connection import Connection, long_transaction
from senses.errors import NotFoundError


class Made(NamedTuple):
    rows: list[Correction]  # in the order of the requests, but for those that a later one replaced
    uses: Counter[int]  # by pin


def apply(
    connection: Connection, derived: Derived, name: str, requests: Sequence[Request], *, force: bool
) -> Made:
    """A request replaces an earlier pin of its word, or the corrections that it overlaps."""
    with long_transaction(connection):
        job = storage.locked(connection, name)
        resolver, ids = Resolver(job, force=force), {}
        for place, request in enumerate(requests):
            if request.document is None:
                with labelled(request.label):
                    word, sense = resolver.pin(request)
                [(ids[place],)] = job.execute("pin", word, *sense)
        pinned = list(ids.values())
        spans = _correct(job, name, resolver, requests, ids)
        if pinned and (pins := pins_of(job, derived, pinned)):
            spans |= dict.fromkeys(pins.documents(job, None), WHOLE)
        uses = _rewrite(job, derived, spans)
        return Made(_rows(job, name, [ids[place] for place in sorted(ids)]), uses)


def undo(connection: Connection, derived: Derived, name: str, ids: list[int]) -> list[Correction]:
    with long_transaction(connection):
        job = storage.locked(connection, name)
        rows = _rows(job, name, ids)
        if unknown := set(ids) - {row.id for row in rows}:
            raise NotFoundError(
                f"The job {name!r} has no correction or pin {min(unknown)}. `senses corrections` "
                "lists their ids. Nothing was undone."
            )
        spans: dict[int, Span] = {}
        pins = pins_of(job, derived, ids)
        for document, start, end in job.execute("undo", ids).fetchall():
            storage.widen(spans, document, start, end)
        if pins:
            spans |= dict.fromkeys(pins.documents(job, None), WHOLE)
        _rewrite(job, derived, spans)
        return rows


def _correct(
    job: Job, name: str, resolver: Resolver, requests: Sequence[Request], ids: dict[int, int]
) -> dict[int, Span]:
    """Record the corrections, add their ids to `ids`, and return what has to be rewritten."""
    names = {request.document for request in requests} - {None}
    documents = dict(job.execute("ids", list(names)))
    places, spans = defaultdict(list), dict[int, Span]()
    for place, request in enumerate(requests):
        if request.document is not None:
            if (id := documents.get(request.document)) is None:
                with labelled(request.label):
                    raise NotFoundError(f"The job {name!r} has no document {request.document!r}.")
            places[id].append(place)
            start = min(request.start, WHOLE[1])
            storage.widen(spans, id, start, start)
    rows: dict[int, tuple[Any, ...]] = {}
    for block in storage.pieces(job, spans):
        for piece in block:
            for place in places.pop(piece.document):
                with labelled(requests[place].label):
                    quote, sense = resolver.correction(requests[place], piece)
                end = quote.start + len(quote.word)
                rows[place] = (piece.name, end, *quote, *sense)
                # It may replace a correction of a longer phrase.
                storage.widen(
                    spans,
                    piece.document,
                    quote.start - storage.LONGEST_WORD,
                    end + storage.LONGEST_WORD,
                )
    for place, *_ in places.values():  # their documents end before them
        with labelled(requests[place].label):
            resolver.correction(requests[place], None)
    for place in sorted(rows):
        [(ids[place],)] = job.execute("correct", *rows[place])
    return spans


def _rewrite(job: Job, derived: Derived, spans: dict[int, Span]) -> Counter[int]:
    uses = rewrite(job, derived, spans).uses
    job.execute("clean_index")
    return uses


def _rows(job: Job, name: str, ids: list[int]) -> list[Correction]:
    storable = [id for id in ids if 0 < id < 2**63]
    found = {row[0]: Correction(*row) for row in job.execute("some", name, storable)}
    return [found[id] for id in dict.fromkeys(ids) if id in found]
