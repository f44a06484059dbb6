"""What a run does, within each transaction, so that corrections and pins outlast it."""

from bisect import bisect, insort
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from senses.corrections import storage
from senses.corrections.overlay import Derived, pinned_spans, pinned_words
from senses.corrections.quotes import Edit, Quote
from senses.corrections.rewriting import rewrite
from senses.corrections.storage import WHOLE, Job, Span
from senses.db.connection import Connection


def before_removing(connection: Connection, job: int, documents: Sequence[int]) -> None:
    """Keep corrections waiting, and forget what the method chose in documents that are to go."""
    shelfless = Job(connection, job, 0)
    shelfless.execute("share_lock")
    shelfless.execute("forget_displaced", list(documents))


def corrected_texts(job: Job, documents: Sequence[int]) -> dict[int, str]:
    """Read those of some documents that have corrections, and keep new corrections waiting."""
    job.execute("share_lock")
    corrected = [id for (id,) in job.execute("corrected_among", list(documents))]
    return dict(job.execute("texts", corrected)) if corrected else {}


def carry_over(
    job: Job, derived: Derived, documents: list[int], old_texts: Mapping[int, str]
) -> int:
    """Correct documents that were just written, and return how many annotations that adds."""
    job.execute("share_lock")
    if not job.execute("has_any").rowcount:
        return 0
    job.execute("forget_displaced", documents)
    new_texts = corrected_texts(job, documents)
    spans: dict[int, Span] = {}
    moved: list[tuple[Any, ...]] = []
    for document, rows in groupby(job.execute("quotes", list(new_texts)), itemgetter(0)):
        edit = Edit(old_texts.get(document), new_texts[document])
        for id, quote, is_lost in _followed(edit, [row[1:] for row in rows]):
            end = quote.start + len(quote.word)
            moved.append((end, *quote, is_lost, id))
            if not is_lost:
                storage.widen(spans, document, quote.start, end)
    job.connection.cursor().executemany(job.statement("move"), moved)
    return _rewrite(job, derived, spans, documents)


def hand_over(old: Job, new: Job, derived: Derived) -> int:
    """Do the same for a job that redoes another. New corrections wait for the transaction."""
    old.execute("lock")
    if not old.execute("hand_over", new.id).rowcount:
        return 0
    spans = {id: WHOLE for (id,) in new.execute("corrected_documents")}
    added = _rewrite(new, derived, spans, None)
    new.execute("clean_index")
    return added


def _rewrite(job: Job, derived: Derived, spans: dict[int, Span], among: list[int] | None) -> int:
    spans |= pinned_spans(job, derived, pinned_words(job), among)
    return rewrite(job, derived, spans).annotations if spans else 0


def _followed(edit: Edit, rows: Sequence[tuple[Any, ...]]) -> Iterator[tuple[int, Quote, bool]]:
    """Yield each correction's quote, and whether it is lost. Of two on one word, the first wins."""
    taken = [(-1, -1), (WHOLE[1], WHOLE[1])]
    for id, was_lost, *fields in rows:
        quote = Quote(*fields)
        if found := edit.recover(quote) if was_lost else edit.follow(quote):
            span = (found.start, found.start + len(found.word))
            place = bisect(taken, span)
            if taken[place - 1][1] <= span[0] and span[1] <= taken[place][0]:
                insort(taken, span)
                yield id, found, False
                continue
        yield id, quote, True
