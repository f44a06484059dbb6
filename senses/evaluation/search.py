"""Scoring search on a collection in BEIR's layout."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from senses.corpus import decoding, json_records
from senses.corpus.documents import Document
from senses.corpus.records import Broken
from senses.corpus.sources import Source
from senses.errors import InputError
from senses.runtime.progress import Progress

DEPTH = 10
_COLUMNS = ["query-id", "corpus-id", "score"]
_WHOLE = re.compile(r"[-+]?\d{1,9}(\.0+)?")
Rankings = Mapping[str, Sequence[str]]
"""For each way of searching, its best documents."""


class SearchScore(NamedTuple):
    """Each measure looks at the first ten documents, and is a mean over the judged queries."""

    dataset: str
    ranking: str
    queries: int
    ndcg_at_10: float
    recall_at_10: float
    mrr_at_10: float


class Collection(NamedTuple):
    folder: Path
    names: set[str]  # of its documents
    queries: dict[str, str]  # those that have a relevant document
    grades: dict[str, dict[str, int]]  # by query and document; all above 0

    def documents(self) -> Iterator[Document]:
        for id, text in _texts(self.folder / "corpus.jsonl"):
            yield Document(id, text)

    def check_job(self, job: str, held: Sequence[str]) -> None:
        """Refuse to add the corpus to a job that holds something else."""
        if not self.names.issuperset(held):
            raise InputError(
                f"The job {job!r} holds other documents. Choose a new name with --job."
            )


def read_collection(folder: Path, split: str) -> Collection:
    """Read the queries and judgements, and check the corpus before any work is done on it."""
    judged = folder / "qrels" / f"{split}.tsv"
    for file in (folder / "corpus.jsonl", folder / "queries.jsonl", judged):
        if not file.is_file():
            raise InputError(
                f"There is no {file}. A collection is a folder with corpus.jsonl, queries.jsonl "
                f"and qrels/{split}.tsv."
            )
    grades, queries = _grades(judged), dict(_texts(folder / "queries.jsonl"))
    if missing := [id for id in grades if not queries.get(id)]:
        raise InputError(f"{judged} judges the query {missing[0]!r}, which queries.jsonl lacks.")
    names = {id for id, _ in _texts(folder / "corpus.jsonl")}
    if all(names.isdisjoint(relevant) for relevant in grades.values()):
        raise InputError(f"{judged} calls none of the documents in corpus.jsonl relevant.")
    return Collection(folder, names, {id: queries[id] for id in grades}, grades)


def _texts(file: Path) -> Iterator[tuple[str, str]]:
    """Yield each record's id, and its text below its title."""
    seen = set()
    with decoding.opened(file) as raw:
        for line, record in json_records.read(decoding.Text(Source(raw), None)):
            where = f"{file}, line {line}," if line else f"A record of {file}"
            if not isinstance(record, dict):
                raise InputError(
                    f"{where} {record.cause if isinstance(record, Broken) else record}."
                )
            id, parts = record.get("_id"), (record.get("title") or "", record.get("text"))
            if id in (None, "") or not all(isinstance(part, str) for part in parts):
                raise InputError(f'{where} needs an "_id" and a "text".')
            if (id := str(id).strip()) in seen:
                raise InputError(f"{where} has the id {id!r} of an earlier record.")
            seen.add(id)
            yield id, "\n\n".join(map(str, parts)).strip()


def _grades(file: Path) -> dict[str, dict[str, int]]:
    """Read judgements. Without a header, the columns are in BEIR's order."""
    grades: dict[str, dict[str, int]] = {}
    header = _COLUMNS
    for number, line in enumerate(decoding.read_text(file).splitlines(), 1):
        cells = [cell.strip().strip('"') for cell in line.rstrip().split("\t")]
        if set(_COLUMNS) <= set(lowered := [cell.lower() for cell in cells]):
            header = lowered
        elif any(cells):
            query, document, grade = (
                dict(zip(header, cells, strict=False)).get(name, "") for name in _COLUMNS
            )
            if len(cells) > len(header) or not (query and document and _WHOLE.fullmatch(grade)):
                raise InputError(
                    f"{file}, line {number}, isn't a query's id, a document's id and a whole "
                    "number, with tabs between them."
                )
            if float(grade) > 0:
                grades.setdefault(query, {})[document] = int(float(grade))
    return grades


def measures(ranked: Sequence[str], grades: Mapping[str, int]) -> tuple[float, float, float]:
    """Return nDCG, recall and reciprocal rank, as trec_eval defines them.

    >>> [round(x, 3) for x in measures(["b", "a"], {"a": 1, "c": 1})]
    [0.387, 0.5, 0.5]
    """

    def discounted(gains: Sequence[int]) -> float:
        return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains[:DEPTH], 1))

    gains = [grades.get(name, 0) for name in ranked[:DEPTH]]
    ranks = [rank for rank, gain in enumerate(gains, 1) if gain]
    ideal = discounted(sorted(grades.values(), reverse=True))
    return discounted(gains) / ideal, len(ranks) / len(grades), 1 / ranks[0] if ranks else 0


def evaluate(
    collection: Collection, rank: Callable[[str], Rankings], progress: Progress
) -> list[SearchScore]:
    scores: dict[str, list[tuple[float, float, float]]] = {}
    for done, (id, query) in enumerate(collection.queries.items()):
        progress("Searching", done, len(collection.queries))
        for name, ranked in rank(query).items():
            scores.setdefault(name, []).append(measures(ranked, collection.grades[id]))
    dataset = collection.folder.resolve().name
    return [
        SearchScore(dataset, name, len(rows), *map(fmean, zip(*rows, strict=True)))
        for name, rows in scores.items()
    ]
