"""Correlating a measure with people's ratings of word pairs."""

import csv
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from senses.corpus import formulas
from senses.corpus.pairs import RatedPair, read_pairs
from senses.errors import InputError
from senses.results import Pair
from senses.runtime import gensim_build
from senses.runtime.arrays import Array
from senses.runtime.folders import replacing
from senses.runtime.progress import Progress

Datasets = dict[str, list[RatedPair]]
Scorer = Callable[[Sequence[Pair], str, str], list[float | None]]
"""Scores pairs by a measure and a model."""
_NEED_CONTEXTS = ("avgsimc", "maxsimc")


@dataclass(frozen=True)
class SimilarityScore:
    """Correlations are over the covered pairs, with 95% intervals; None where there are too few."""

    dataset: str
    model: str
    measure: str
    pairs: int
    covered: int
    spearman: float | None
    spearman_interval: tuple[float, float] | None
    pearson: float | None
    pearson_interval: tuple[float, float] | None
    spearman_all: float | None  # over every pair, an unknown one taking the median score
    details: list[tuple[RatedPair, float | None]] = field(repr=False)


def default_files() -> list[Path]:
    """Return the WordSim353 and SimLex-999 that gensim ships."""
    folder = gensim_build.provide() / "test" / "test_data"
    return [folder / "wordsim353.tsv", folder / "simlex999.txt"]


def read_datasets(
    files: Sequence[Path], pos: str | None = None, encoding: str | None = None
) -> Datasets:
    paths = [
        path
        for file in files or default_files()
        for path in (sorted(file.glob("[!.]*")) if file.is_dir() else [file])
    ]
    datasets = {}
    for path in paths:
        rated = read_pairs(path, encoding=encoding, scored=True)
        if pos and not (rated := [item for item in rated if item.pos == pos]):
            raise InputError(
                f"{path} has no pairs that are marked with the part of speech {pos!r}."
            )
        datasets[str(path) if path.stem in datasets else path.stem] = rated
    return datasets


def evaluate(
    scorer: Scorer,
    datasets: Datasets,
    models: Sequence[str],
    measures: Sequence[str],
    progress: Progress,
) -> list[SimilarityScore]:
    """Score each set by each model and measure; a measure that needs contexts skips sets without."""
    runs = [
        (name, model, measure)
        for name, rated in datasets.items()
        for model in models
        for measure in measures
        if measure not in _NEED_CONTEXTS or rated[0].pair.context_a
    ]
    if not runs:
        raise InputError("avgsimc and maxsimc need pairs with contexts, as SCWS has.")
    results: list[SimilarityScore] = []
    for name, model, measure in runs:
        progress("Scoring", len(results), len(runs))
        scores = scorer([rated.pair for rated in datasets[name]], measure, model)
        results.append(_correlate(name, model, measure, datasets[name], scores))
    return results


def _correlate(
    name: str, model: str, measure: str, rated: list[RatedPair], scores: list[float | None]
) -> SimilarityScore:
    from scipy.stats import rankdata

    human, ours = np.array([item.score for item in rated]), np.array(scores, float).clip(max=1e100)
    known = ~np.isnan(ours)
    n = int(known.sum())
    spearman = _pearson(rankdata(human[known]), rankdata(ours[known]))
    pearson = _pearson(human[known], ours[known])
    filled = np.where(known, ours, np.median(ours[known]) if n else 0)
    overall = _pearson(rankdata(human), rankdata(filled))
    # Fisher's transformation; Fieller's 1.06 widens it for ranks.
    intervals = (spearman, _interval(spearman, n, 1.06), pearson, _interval(pearson, n, 1))
    return SimilarityScore(
        name,
        model,
        measure,
        len(rated),
        n,
        *intervals,
        overall,
        list(zip(rated, scores, strict=True)),
    )


def _pearson(a: Array, b: Array) -> float | None:
    return (
        round(float(np.corrcoef(a, b)[0, 1]), 4) if len(a) > 2 and np.ptp(a) and np.ptp(b) else None
    )


def _interval(correlation: float | None, n: int, widening: float) -> tuple[float, float] | None:
    if correlation is None or n < 4:
        return None
    centre, margin = math.atanh(correlation * (1 - 1e-12)), 1.96 * math.sqrt(widening / (n - 3))
    return round(math.tanh(centre - margin), 4), round(math.tanh(centre + margin), 4)


def write_scores(results: Sequence[SimilarityScore], file: Path) -> None:
    with replacing(file) as staging, staging.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output)
        writer.writerow(["dataset", "model", "measure", "a", "b", "rating", "score"])
        for result in results:
            for rated, score in result.details:
                texts = [result.dataset, result.model, result.measure, *rated.pair[:2]]
                writer.writerow([*map(formulas.guarded, texts), rated.score, score])


def write_plot(results: Sequence[SimilarityScore], file: Path) -> None:
    from matplotlib.figure import Figure

    columns = min(len(results), 3)
    rows = -(-len(results) // columns)
    figure = Figure((4 * columns, 3.6 * rows), layout="constrained")
    if file.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise InputError(f"Can't draw {file}: name a .png, .svg or .pdf file.")
    for place, result in enumerate(results, 1):
        axes = figure.add_subplot(rows, columns, place, xlabel="rating", ylabel=result.measure)
        points = np.array([(rated.score, score) for rated, score in result.details], float)
        ratings, scores = points[points[:, 1] < 1e100].T
        axes.scatter(ratings, scores, s=8, alpha=0.5)
        axes.set_title(f"{result.dataset}, {result.model}: ρ = {result.spearman}", parse_math=False)
    with replacing(file) as staging:
        figure.savefig(staging, dpi=120)
