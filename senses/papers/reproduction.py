"""`senses reproduce`: a corpus through both papers, to tables beside their published figures."""

import csv
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from senses.errors import InputError
from senses.evaluation import similarity
from senses.jobs.corpora import name_of
from senses.wordnet import sources

if TYPE_CHECKING:
    from senses.store.facade import Store

log = logging.getLogger(__name__)

Table = list[dict[str, Any]]
_SAMPLE = "google-news-sample"
_SENSE_MEASURES = ("avgsim", "maxsim", "globalsim", "avgsimc", "maxsimc")
_SENSEEMBED = ("senseembed", "senseembed-tanimoto")
# The papers' sets, by the names that their files go by.
_SETS = {
    "MC28": r"mc.?28",
    "RG65": r"rg.?65",
    "WS353": r"(wordsim|ws).?353",
    "MEN": r"men(.?3000)?",
    "SimLex": r"simlex.?999",
    "MT771": r"mturk.?771",
    "MT287": r"mturk.?287",
    "RW": r"rare.?words|rw",
    "SCWS": r"scws",
}


class Options(NamedTuple):
    model: str | None = None
    name: str | None = None
    large: bool = False
    min_count: int | None = None
    stopwords: Path | None = None
    workers: int | None = None


def reproduce(
    store: Store, corpus: Sequence[str], files: Sequence[Path], options: Options
) -> dict[str, Table]:
    """Make each job and model that isn't there yet or is outdated, then score them."""
    datasets = similarity.read_datasets(files)
    if "-" in corpus:
        raise InputError("The corpus is read several times, so it can't be standard input.")
    store.ensure_wordnet()
    start, prefix = options.model or _sample_model(store), options.name or name_of(Path(corpus[0]))
    sense_models, changes = {}, []
    for method, label, rounds in [
        ("mssa", "MSSA", 2),
        ("mssa-d", "MSSA-D", 0),
        ("fast", "fast", 0),
    ]:
        job = f"{prefix}-{method}"
        choosing: dict[str, Any] = (
            {} if method == "fast" else {"model": start, "stopwords": options.stopwords}
        )
        log.info("Job %s", job)
        if store.annotate(corpus, method, job=job, workers=options.workers, **choosing).failures:
            log.warning("Some of the corpus couldn't be read; see `senses jobs %s`.", job)
        for suffix, dimensions in [
            ("", 300),
            *([("-T", 1000)] if options.large and method != "fast" else []),
        ]:
            training: dict[str, Any] = {
                "dimensions": dimensions,
                "min_count": options.min_count,
                "workers": options.workers,
            }
            for step in store.refine(job, job + suffix.lower(), rounds, **training):
                row = f"{label}{f'-{step.number}R' if step.number else ''}{suffix}"
                sense_models[row] = step.model
                changes += [{"model": row, "changed": step.changed}] if step.number else []
    words = f"{prefix}-words"
    store.refine(
        f"{prefix}-fast", words, 0, words=True, min_count=options.min_count, workers=options.workers
    )
    datasets = _named_as_in_papers(datasets)
    return {
        **_first_paper(store, datasets, sense_models, words),
        "Mudigonda and Sharma: Spearman and Pearson": _second_paper(store, datasets, words, start),
        "The share of senses that each round changed": changes,
    }


def _sample_model(store: Store) -> str:
    if _SAMPLE not in {model.name for model in store.models()}:
        store.load_vectors(sources.package("word2vec_sample") / "pruned.word2vec.txt", _SAMPLE)
    return _SAMPLE


def _named_as_in_papers(datasets: similarity.Datasets) -> similarity.Datasets:
    """Keep the papers' sets or, if there are none, whatever was given."""
    known = {
        label: rated
        for label, pattern in _SETS.items()
        for name, rated in datasets.items()
        if re.fullmatch(pattern, name.lower())
    }
    return known or datasets


def _published() -> dict[tuple[str, ...], float]:
    """Map a set, a row and a column to the figure in its paper."""
    with (Path(__file__).with_name("published.tsv")).open(encoding="utf-8") as file:
        rows = csv.reader((line for line in file if not line.startswith("#")), delimiter="\t")
        return {
            (name, row, column): float(figure)
            for name, row, cells in rows
            for column, figure in (c.split("=") for c in cells.split())
        }


def _first_paper(
    store: Store, datasets: similarity.Datasets, models: dict[str, str], words: str
) -> dict[str, Table]:
    published, tables = _published(), {}
    in_paper = {
        name: rated
        for name, rated in datasets.items()
        if name not in _SETS or (name, "MSSA", "avgsim") in published
    }
    for name, rated in in_paper.items():
        table = []
        runs = [
            *((row, model, _SENSE_MEASURES) for row, model in models.items()),
            ("word2vec", words, ("cosine",)),
        ]
        for row, model, measures in runs:
            scores = similarity.evaluate(
                store.word_similarities, {name: rated}, [model], measures, store.progress
            )
            ours = {
                "globalsim" if score.measure == "cosine" else score.measure: score.spearman
                for score in scores
            }
            line: dict[str, Any] = {
                "model": row,
                "covered": f"{scores[0].covered}/{scores[0].pairs}",
            }
            for measure in _SENSE_MEASURES[: 5 if rated[0].pair.context_a else 3]:
                line |= {
                    measure: ours.get(measure),
                    f"paper_{measure}": published.get((name, row, measure)),
                }
            table.append(line)
        tables[f"Ruas, Grosky and Aizawa: Spearman on {name}"] = table
    return tables


def _second_paper(
    store: Store, datasets: similarity.Datasets, words: str, neighbours: str
) -> Table:
    published = _published()
    if nouns := [rated for rated in datasets.get("SimLex", []) if rated.pos == "n"]:
        datasets = {name: rated for name, rated in datasets.items() if name != "SimLex"} | {
            "SimLex666": nouns
        }
    scores = similarity.evaluate(
        lambda *run: store.word_similarities(*run, neighbour_model=neighbours),
        datasets,
        [words],
        ["cosine", *_SENSEEMBED],
        store.progress,
    )
    return [
        {
            "set": score.dataset,
            "measure": score.measure,
            "covered": f"{score.covered}/{score.pairs}",
            "spearman": score.spearman,
            "paper_spearman": published.get((score.dataset, score.measure, "spearman")),
            "pearson": score.pearson,
            "paper_pearson": published.get((score.dataset, score.measure, "pearson")),
        }
        for score in scores
    ]
