"""Making and undoing corrections and pins. Each call is one transaction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from senses.corrections import storage
from senses.corrections.overlay import Derived, pinned_spans, pinned_words
from senses.corrections.requests import Request, Resolver, labelled
from senses.corrections.results import Correction
from senses.corrections.rewriting import rewrite
from senses.corrections.storage import LONGEST_WORD, WHOLE, Job, PinnedWord, Span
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
        resolver, ids = Resolver(job, force=force), dict[int, int]()
        pinned = _pin(job, resolver, requests, ids)
        spans = _correct(job, name, resolver, requests, ids) | pinned_spans(job, derived, pinned)
        uses = _rewrite(job, derived, spans)
        return Made(_rows(job, name, [ids[place] for place in sorted(ids)]), uses)


def undo(connection: Connection, derived: Derived, name: str, ids: list[int]) -> list[Correction]:
    with long_transaction(connection):
        job = storage.locked(connection, name)
        rows, wanted = _rows(job, name, ids), set(ids)
        if unknown := wanted - {row.id for row in rows}:
            raise NotFoundError(
                f"The job {name!r} has no correction or pin {min(unknown)}. `senses corrections` "
                "lists their ids. Nothing was undone."
            )
        spans: dict[int, Span] = {}
        pinned = [pin for pin in pinned_words(job) if pin.id in wanted]
        for document, start, end in job.execute("undo", ids).fetchall():
            storage.widen(spans, document, start, end)
        _rewrite(job, derived, spans | pinned_spans(job, derived, pinned))
        return rows


def _pin(
    job: Job, resolver: Resolver, requests: Sequence[Request], ids: dict[int, int]
) -> list[PinnedWord]:
    """Record the pins, add their ids to `ids`, and return them with those that they replace."""
    if not (places := [i for i, request in enumerate(requests) if request.document is None]):
        return []
    former = pinned_words(job)  # in another word class, a word had other forms
    for place in places:
        with labelled(requests[place].label):
            word, sense = resolver.pin(requests[place])
        [(ids[place],)] = job.execute("pin", word, *sense)
    made = set(ids.values())
    return [pin for pin in former + pinned_words(job) if pin.id in made]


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
                # It may replace the correction of a longer phrase.
                reach = quote.start - LONGEST_WORD, end + LONGEST_WORD
                storage.widen(spans, piece.document, *reach)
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
