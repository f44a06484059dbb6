"""The end of a load into the embedded store: tables and kernels for the first job, then indexes."""

from concurrent.futures import Executor

from senses.annotations import packing
from senses.db import hnsw
from senses.loading.default_model import Loaded
from senses.runtime.progress import Progress
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.wsd.custom import Sense, Word

_TEXTS = ["The dog sat on the bank."]


def finish(
    url: str, loaded: Loaded | None, pool: Executor, progress: Progress, *, wait: bool
) -> None:
    """Prepare for a WordNet that was just `loaded`, and see that the vectors get their indexes."""
    try:
        if loaded:
            _prepare_methods(url, loaded, pool, progress)
        if wait:
            progress("Indexing vectors", 0, None)
            hnsw.finish_missing(url)
    finally:  # WordNet is committed, so Ctrl-C must not leave it without them
        hnsw.start_missing(url)


def _prepare_methods(url: str, loaded: Loaded, pool: Executor, progress: Progress) -> None:
    """Share the work among three processes, none of which compiles another's kernels."""
    stage = "Preparing to choose senses"
    progress(stage, 0, 3)
    derived = DerivedTables(url)
    derived.cached("inventory", None, loaded.inventory._asdict)
    derived.cached("index", None, loaded.forms._asdict)
    tasks = [
        pool.submit(_rehearse, url, "fast", _TEXTS),
        pool.submit(_rehearse, url, "contextual", []),
    ]
    packing.pack(Annotator(derived, Recipe.of(_first_candidates)).annotate(_TEXTS), derived)
    for done, task in enumerate(tasks, 1):
        progress(stage, done, 3)
        task.result()


def _first_candidates(text: str, words: list[Word]) -> list[Sense]:
    return [word.candidates[0] for word in words]


def _rehearse(url: str, method: str, texts: list[str]) -> None:
    annotator = Annotator(DerivedTables(url), Recipe.of(method))
    if texts:
        annotator.annotate(texts)
