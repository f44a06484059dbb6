"""Bringing a job up to date with its corpus."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, pairwise
from operator import add

from senses.db.connection import connect
from senses.errors import InputError
from senses.jobs import annotating, contents, ledger, new_words, ordering
from senses.jobs.annotating import JobSummary
from senses.jobs.contents import Stored
from senses.jobs.corpora import Corpus
from senses.jobs.naming import Opening, Register
from senses.jobs.plan import Planner
from senses.jobs.sources import Item, Sources
from senses.jobs.work import Assignment, Totals
from senses.runtime.progress import Progress
from senses.tagging.annotator import Recipe


def run_job(
    url: str,
    corpus: Corpus,
    recipe: Recipe | None,
    *,
    job: str | None,
    workers: int | None = None,
    scheduler: str | None = None,
    prune: bool = False,
    progress: Progress,
) -> JobSummary:
    """Annotate what is new or has changed. Without a recipe, documents bring their senses."""
    began, is_live, is_named = time.monotonic(), corpus.is_live, job is not None
    method = recipe.name if recipe else "import"
    name = job if job is not None else _default_name(corpus, recipe)
    hiring = annotating.hire(
        method, corpus.size, workers=workers, scheduler=scheduler, is_live=is_live
    )
    with hiring as hired:
        progress("Preparing", 0, None)
        settings = annotating.warm_up(url, recipe) | corpus.settings
        is_small = corpus.size is not None and corpus.size < annotating.SMALL_CORPUS
        with connect(url) as connection:
            ours = ledger.create(connection, name, settings, corpus.origins, is_small=is_small)
        with ledger.claimed(url, ours) as record:
            ledger.check_unfollowed(record)
            ledger.check_update(record, settings, corpus.origins, is_named=is_named)
            with connect(url) as connection:
                known = contents.sources(connection, ours)
                stored = contents.documents(connection, ours)
            with _leaving_no_new_job(url, ours, record):
                sources = Sources(corpus, known, stored, is_named=is_named)
                items = sources.items if is_live else _not_empty(sources.items, corpus)
            with connect(url) as connection:
                run = ledger.start(connection, ours, settings, corpus.origins)
                contents.save_sources(connection, ours, known, sources.all.values())
                if is_live:  # its readers can't wait for the end
                    ledger.index_passages(connection, ours.shelf)
            register = Register(stored, sources.has_left)
            outdated = new_words.Outdated(url, ours, name, recipe, stored, progress)
            planner = Planner(register, annotating.batch_size(method), outdated.ids)
            assignment = Assignment(url, recipe, settings, run, hired.threads)
            totals = annotating.commit_all(
                planner.batches(items, live=is_live),
                assignment,
                hired,
                progress,
                size=corpus.size,
                position=corpus.position,
                is_live=is_live,
            )
            if not register.seen and not planner.failures:
                raise _nothing_to_read(corpus)
            pruned, failures = _settle(url, run, stored, sources, register, planner, prune=prune)
            redone = outdated.finish(assignment, hired)
            annotating.index(url, ours, progress)
            with connect(url) as connection:
                ledger.finish(connection, run)
                ledger.clear(connection, patience=0)
    return JobSummary(
        name,
        method,
        **Totals(*map(add, totals, redone, strict=False))._asdict(),
        added=planner.added,
        replaced=planner.replaced + redone.documents,
        unchanged=planner.unchanged,
        renamed=register.renamed,
        pruned=pruned,
        failures=planner.failures + failures,
        seconds=round(time.monotonic() - began, 2),
    )


def _default_name(corpus: Corpus, recipe: Recipe | None) -> str:
    if recipe is None:
        return f"{corpus.name}-import"
    model = "" if recipe.model == "default" else f"-{recipe.model}"
    return f"{corpus.name}-{recipe.name}{model}"


@contextmanager
def _leaving_no_new_job(url: str, job: ledger.Job, record: ledger.Record) -> Iterator[None]:
    """Take back a job that has never run, if its corpus turns out not to open."""
    try:
        yield
    except Exception:
        if not record.runs:
            with connect(url) as connection:
                ledger.hide(connection, job)
                ledger.clear(connection, patience=0)
        raise


def _nothing_to_read(corpus: Corpus) -> InputError:
    return InputError(
        f"There is nothing to read in {', '.join(corpus.origins) or 'the corpus'}: it is empty, or "
        "holds only blank files, hidden files, or headers with no records."
    )


def _not_empty(items: Iterator[Item], corpus: Corpus) -> Iterator[Item]:
    head = []
    for item in items:
        head.append(item)
        if not isinstance(item, Opening):
            return chain(head, items)
    raise _nothing_to_read(corpus)


def _settle(
    url: str,
    run: ledger.Run,
    stored: Mapping[str, Stored],
    sources: Sources,
    register: Register,
    planner: Planner,
    *,
    prune: bool,
) -> tuple[int, int]:
    """Prune, and restore the order of reading. Count what was pruned, and the failures to prune."""
    bounds = pairwise([*register.starts, (0, len(register.seen))])
    filled = {source for (source, start), (_, end) in bounds if end > start}
    prunable, failures = (
        sources.prunable(planner.opened, filled, planner.broken) if prune else (set(), [])
    )
    absent = [document for name, document in stored.items() if name not in register.seen]
    pruned = {d.id for d in absent if d.source in prunable and d.name not in planner.spared}
    remaining = {document.source for document in absent if document.id not in pruned}
    # A stream, or a list in Python, may hold only the documents that are to change.
    streams = (o.source for o in planner.opened if o.is_live or o.source.address in ("", "-"))
    partial = remaining & {source.id for source in streams}
    kept = [d for d in stored.values() if d.id not in pruned] if pruned else stored.values()
    places: Mapping[int, float] = {}
    if kept and filled:
        places = ordering.new_places(kept, register, partial, is_all_read=not remaining)
    with connect(url) as connection:
        ledger.add_failures(connection, run.job, failures)
        contents.settle(connection, run, pruned=list(pruned), moved=register.moved, places=places)
        contents.remove_sources(connection, run.job, sources.all.keys() - filled - remaining)
    return len(pruned), len(failures)
