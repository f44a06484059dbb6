"""Calling the database's functions from Python. Nothing here computes what SQL already does."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from psycopg.types.json import Jsonb

from senses import results
from senses.db import schema
from senses.db.connection import Connection, Database
from senses.errors import InputError, NotFoundError, SensesError

Row = TypeVar("Row", bound=tuple[Any, ...])
_NO_LETTER = re.compile("[^a-zA-Z-]")
_DEFINITION = "(SELECT definition FROM senses.synset y WHERE y.name = near.synset)"


def vector_text(vector: Iterable[float]) -> str:
    return f"[{','.join(map(str, map(float, vector)))}]"


class Client:
    def __init__(self, database_url: str | None = None, *, pool_size: int = 10) -> None:
        self._database = Database(database_url, pool_size)
        self._threads = min(pool_size, os.cpu_count() or 1)
        self._is_ready = False

    def close(self) -> None:
        """Close the pooled connections. The embedded server stays up."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check(self) -> None:
        if not self._is_ready:
            if schema.edition(self._database) is None:
                raise SensesError("This store has no WordNet yet. Run `senses load-wordnet`.")
            self._is_ready = True

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Borrow a psycopg connection, in autocommit mode, for SQL of your own."""
        self._check()
        with self._database.pooled() as connection:
            yield connection

    def _fetch(self, query: str, *parameters: Any) -> list[Any]:
        self._check()
        return self._database.fetch(query, parameters)

    def _value(self, expression: str, *parameters: Any) -> Any:
        return self._fetch(f"SELECT {expression}", *parameters)[0][0]

    def _rows(self, kind: type[Row], query: str, *parameters: Any) -> list[Row]:
        return [kind(*row) for row in self._fetch(query, *parameters)]

    def _map(
        self,
        call: str,
        columns: Sequence[Sequence[str | None]],
        arguments: Sequence[Any],
        chunk: int,
    ) -> list[Any]:
        """Apply a function to rows of text, named c0, c1 and so on, a chunk a connection."""
        names = ", ".join(f"c{i}" for i in range(len(columns)))
        arrays = ", ".join(["%b::text[]"] * len(columns))
        query = f"SELECT array_agg({call} ORDER BY n) FROM unnest({arrays}) WITH ORDINALITY t ({names}, n)"

        def run(start: int) -> list[Any]:
            parts = (list(column[start : start + chunk]) for column in columns)
            return list(self._fetch(query, *arguments, *parts)[0][0])

        if len(starts := range(0, len(columns[0]), chunk)) == 1:
            return run(0)
        with ThreadPoolExecutor(self._threads) as threads:
            return [value for values in threads.map(run, starts) for value in values]

    def lookup(self, word: str, *, pos: str | None = None) -> list[results.WordSense]:
        """List the senses of a word or a phrase, inflected or not.

        >>> store.lookup("teeth")[1].synset
        'tooth.n.01'
        """
        return self._rows(results.WordSense, "SELECT * FROM senses.lookup(%s, %s)", word, pos)

    def suggestions(self, word: str) -> list[str]:
        """List lemmas that are one typing error from a word.

        >>> store.suggestions("elefhant")
        ['elephant']
        """
        return [lemma for (lemma,) in self._fetch("SELECT senses.suggestions(%s)", word)]

    def synset_name(self, synset: str) -> str:
        """Give the name of a synset that is named in any way.

        >>> store.synset_name("02084071-n")
        'dog.n.01'
        """
        return str(self._value("senses.synset_name(%s)", synset))

    def lcs(self, a: str, b: str) -> str | None:
        """Name the least common subsumer of two synsets, if they have one.

        >>> store.lcs("dog.n.01", "cat.n.01")
        'carnivore.n.01'
        """
        return self._value("senses.lcs(%s, %s)", a, b)  # type: ignore[no-any-return]

    def lcs_many(self, pairs: Iterable[tuple[str, str]]) -> list[str | None]:
        """Do as `lcs`, for many pairs at once."""
        return self._map("senses.lcs(c0, c1)", _columns(pairs), [], 5000)

    def all_lcs(self, a: str, b: str) -> list[str]:
        """Name every common ancestor that ties with the least common subsumer."""
        return [row[0] for row in self._fetch("SELECT * FROM senses.all_lcs(%s, %s)", a, b)]

    def ancestors(self, synset: str) -> list[results.Relative]:
        """List the synsets above a synset, nearest first.

        >>> store.ancestors("dog.n.01")[0]
        Relative(synset='canine.n.02', distance=1, depth=12)
        """
        return self._rows(results.Relative, "SELECT * FROM senses.ancestors(%s)", synset)

    def descendants(self, synset: str) -> list[results.Relative]:
        """List the synsets below a synset, nearest first."""
        return self._rows(results.Relative, "SELECT * FROM senses.descendants(%s)", synset)

    def hypernym_paths(self, synset: str) -> list[list[str]]:
        """List each path from a root down to a synset."""
        return [path for (path,) in self._fetch("SELECT * FROM senses.hypernym_paths(%s)", synset)]

    def hypernym_lines(self, synsets: Iterable[str]) -> dict[str, list[str]]:
        """Give each of many synsets its shortest path up to a root."""
        query = "SELECT name, senses._path_to(name, NULL) FROM unnest(%s::text[]) name"
        return dict(self._fetch(query, list(synsets)))

    def depth(self, synset: str) -> int | None:
        """Count the edges on the longest path from a synset to a root."""
        return self._value("senses.depth(%s)", synset)  # type: ignore[no-any-return]

    def similarity(
        self,
        a: str,
        b: str,
        measure: str = "hybrid",
        model: str = "default",
        *,
        ic: str = "intrinsic",
    ) -> float | None:
        """Score two synsets; None where the measure is undefined for them.

        >>> round(store.similarity("dog.n.01", "cat.n.01", "wup"), 3)
        0.857
        """
        # With the measure as a constant, a prepared statement keeps its plan.
        call = f"senses.similarity(%s, %s, '{_NO_LETTER.sub('?', measure)}', %s, %s)"
        return self._value(call, a, b, model, ic)  # type: ignore[no-any-return]

    def similarities(
        self,
        pairs: Iterable[tuple[str, str]],
        measure: str = "hybrid",
        model: str = "default",
        *,
        ic: str = "intrinsic",
    ) -> list[float | None]:
        """Do as `similarity`, for many pairs at once, on several connections."""
        return self._map(
            "senses.similarity(c0, c1, %s, %s, %s)", _columns(pairs), [measure, model, ic], 5000
        )

    def explain(
        self, a: str, b: str, measure: str = "hybrid", model: str = "default"
    ) -> results.Explanation | None:
        """Take apart the score of two synsets, or of two words' closest senses.

        >>> store.explain("dog", "cat").path_b
        ['cat.n.01', 'feline.n.01', 'carnivore.n.01']
        """
        rows = self._rows(
            results.Explanation,
            """SELECT e.* FROM (SELECT * FROM senses.closest_senses(%s, %s, %s, %s) LIMIT 1) best,
                               senses.explain_similarity(best.synset_a, best.synset_b, %s) e""",
            *(a, b, measure, model, model),
        )
        return rows[0] if rows else None

    def nearest(
        self,
        origin: str | Iterable[float],
        k: int = 10,
        *,
        under: str | None = None,
        model: str = "default",
        pos: str | None = None,
        rerank: str | None = None,
    ) -> list[results.Neighbour]:
        """List the synsets nearest a synset or a vector.

        >>> len(store.nearest("dog.n.01", 3, under="artifact.n.01"))
        3
        """
        select = f"SELECT *, {_DEFINITION} FROM senses.nearest"
        if isinstance(origin, str):
            query = f"{select}(synset => %s, k => %s, under => %s, model => %s, pos => %s, rerank => %s) near"
            return self._rows(results.Neighbour, query, origin, k, under, model, pos, rerank)
        if rerank:
            raise InputError("Only the neighbours of a synset can be re-ranked.")
        query = f"{select}(embedding => %s, k => %s, under => %s, model => %s, pos => %s) near"
        return self._rows(results.Neighbour, query, vector_text(origin), k, under, model, pos)

    def nearest_words(
        self, word: str, k: int = 10, *, model: str = "default"
    ) -> list[results.WordNeighbour]:
        """List the words nearest a word."""
        return self._rows(
            results.WordNeighbour, "SELECT * FROM senses.nearest_words(%s, %s, %s)", word, k, model
        )

    def analogy(
        self, a: str, b: str, c: str, k: int = 10, *, model: str = "default"
    ) -> list[results.Neighbour]:
        """List the synsets nearest a - b + c, each a synset or a word."""
        query = f"SELECT *, {_DEFINITION} FROM senses.analogy(%s, %s, %s, %s, %s) near"
        return self._rows(results.Neighbour, query, a, b, c, k, model)

    def query_senses(self, text: str) -> list[results.QuerySense]:
        """Rank the senses of each word of a short query.

        >>> [row.synset for row in store.query_senses("bank loan officer") if row.rank == 1][0]
        'bank_loan.n.01'
        """
        return self._rows(results.QuerySense, "SELECT * FROM senses.query_senses(%s)", text)

    def sense_embed(
        self,
        word: str,
        context: str | None = None,
        *,
        model: str = "default",
        delta: float = 0.5,
        m: int = 10,
        neighbour_model: str | None = None,
    ) -> list[results.Member]:
        """List a word's set by Mudigonda and Sharma's Algorithm I, with the step that added each.

        >>> [row.member for row in store.sense_embed("sofa") if row.step == 3]
        ['couch', 'lounge', 'sofa']
        """
        query = "SELECT member, step, synset, embedding IS NOT NULL FROM senses.sense_embed(%s, %s, %s, %s, %s, %s)"
        return self._rows(results.Member, query, word, context, model, delta, m, neighbour_model)

    def concordance(
        self,
        synset: str,
        job: str | None = None,
        *,
        k: int = 20,
        skip: int = 0,
        width: int = 40,
        min_confidence: float = 0,
        seed: int | None = None,
        below: bool = False,
    ) -> list[results.ConcordanceLine]:
        """List uses of a synset in context: a page or, with a seed, a sample."""
        query = "SELECT * FROM senses.concordance(%s, %s, %s, %s, %s, %s, %s, %s)"
        return self._rows(
            results.ConcordanceLine, query, synset, job, k, skip, width, min_confidence, seed, below
        )

    def find_documents(
        self,
        synsets: str | Iterable[str],
        job: str | None = None,
        *,
        k: int = 10,
        match_all: bool = False,
        min_confidence: float = 0,
        metadata: Mapping[str, Any] | None = None,
        below: bool = True,
    ) -> list[results.FoundDocument]:
        """Rank the documents that use any or all of some synsets, or what lies below them."""
        names = [synsets] if isinstance(synsets, str) else list(synsets)
        wanted = Jsonb(dict(metadata)) if metadata else None
        query = "SELECT * FROM senses.find_documents(%s::text[], %s, %s, %s, %s, %s, %s)"
        return self._rows(
            results.FoundDocument, query, names, job, k, match_all, min_confidence, wanted, below
        )

    def find_passages(
        self,
        synsets: str | Iterable[str],
        job: str | None = None,
        *,
        k: int | None = None,
        min_hits: int = 1,
        min_confidence: float = 0,
        below: bool = True,
    ) -> list[results.Passage]:
        """List each paragraph that uses any of some synsets, or what lies below them.

        >>> store.find_passages("dog.n.01", "examples")[0].words
        ['terriers']
        """
        names = [synsets] if isinstance(synsets, str) else list(synsets)
        query = "SELECT * FROM senses.find_passages(%s::text[], %s, %s, %s, %s, %s)"
        return self._rows(results.Passage, query, names, job, k, min_hits, min_confidence, below)

    def similar_documents(
        self, job: str, document: str, k: int = 10, *, other_job: str | None = None
    ) -> list[results.SimilarDocument]:
        """List the documents whose senses are most like a document's."""
        query = "SELECT * FROM senses.similar_documents(%s, %s, %s, %s)"
        return self._rows(results.SimilarDocument, query, job, document, k, other_job)

    def compare(
        self,
        job_a: str,
        job_b: str,
        *,
        by: str = "synset",
        under: str | None = None,
        word: str | None = None,
        k: int | None = None,
    ) -> list[results.Difference]:
        """Set two jobs side by side, the most telling difference first."""
        query = """SELECT *, (SELECT definition FROM senses.synset WHERE name = item)
                   FROM (SELECT * FROM senses.compare(%s, %s, %s, %s, %s) LIMIT %s) first"""
        return self._rows(results.Difference, query, job_a, job_b, by, under, word, k)

    def document_text(self, job: str, document: str) -> str:
        """Return a document's text, as it was annotated."""
        query = """SELECT (SELECT text FROM senses.documents WHERE job = %s AND name = %s), senses._job_id(%s)"""
        if (text := self._fetch(query, job, document, job)[0][0]) is None:
            names = self._fetch("SELECT name FROM senses.documents WHERE job = %s LIMIT 3", job)
            examples = ", ".join(repr(name) for (name,) in names)
            raise NotFoundError(
                f"The job {job!r} has no document {document!r}. It has such as {examples}."
            )
        return str(text)

    def annotations(self, job: str, document: str) -> list[results.Annotation]:
        """List a document's annotations, in order."""
        query = f"""SELECT {", ".join(results.Annotation._fields[:-1])}, {_DEFINITION} FROM senses.annotations near
                    WHERE job = %s AND document = %s ORDER BY start_char"""
        rows = self._rows(results.Annotation, query, job, document)
        if not rows:
            self.document_text(job, document)  # tells a missing document from an empty one
        return rows

    def jobs(self) -> list[results.Job]:
        """List the jobs, oldest first."""
        return self._rows(results.Job, "SELECT * FROM senses.jobs ORDER BY created_at")

    def failures(self, job: str, k: int | None = None) -> list[results.JobFailure]:
        """List what a job's latest run couldn't read."""
        self._value("senses._job_id(%s)", job)
        query = "SELECT * FROM senses.failures WHERE job = %s ORDER BY file, line LIMIT %s"
        return self._rows(results.JobFailure, query, job, k)

    def models(self) -> list[results.VectorModel]:
        """List the vector models.

        >>> store.models()[0].relation
        'senses.synset_vectors'
        """
        return self._rows(results.VectorModel, "SELECT * FROM senses.models ORDER BY created_at")


def _columns(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    listed = list(pairs)
    return [[pair[0] for pair in listed], [pair[1] for pair in listed]]
