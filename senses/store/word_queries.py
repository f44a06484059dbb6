"""Queries about words, synsets and models. Nothing here computes what SQL already does."""

import re
from collections.abc import Iterable

from senses import results
from senses.errors import InputError
from senses.store.client import DEFINITION, Client, vector_text

_NO_LETTER = re.compile("[^a-zA-Z-]")


class WordQueries(Client):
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
        select = f"SELECT *, {DEFINITION} FROM senses.nearest"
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
        query = f"SELECT *, {DEFINITION} FROM senses.analogy(%s, %s, %s, %s, %s) near"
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

    def models(self) -> list[results.VectorModel]:
        """List the vector models.

        >>> store.models()[0].relation
        'senses.synset_vectors'
        """
        return self._rows(results.VectorModel, "SELECT * FROM senses.models ORDER BY created_at")


def _columns(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    listed = list(pairs)
    return [[pair[0] for pair in listed], [pair[1] for pair in listed]]
