"""Queries about words, synsets and models. Nothing here computes what SQL already does."""

import re
from collections.abc import Iterable

from senses import results
from senses.db.statements import statements
from senses.errors import InputError
from senses.store import arguments
from senses.store.arguments import count, optional_text, text
from senses.store.client import Client

_SQL = statements("words")
_NO_LETTER = re.compile("[^a-zA-Z-]")
_PAIRS_A_QUERY = 5000


class WordQueries(Client):
    def lookup(
        self, word: str, *, pos: str | None = None, lang: str | None = None
    ) -> list[results.WordSense]:
        """List the senses of a word or a phrase, inflected or not; or the words of a synset.

        `lang` names a language from `load_language`, whose words are taken as a dictionary lists them.

        >>> store.lookup("teeth")[1].synset
        'tooth.n.01'
        """
        given = text(word, "word"), optional_text(pos, "pos"), optional_text(lang, "lang")
        return self._rows(results.WordSense, "SELECT * FROM senses.lookup(%s, %s, %s)", *given)

    def suggestions(self, word: str) -> list[str]:
        """List lemmas that are one typing error from a word.

        >>> store.suggestions("elefhant")
        ['elephant']
        """
        return self._column("SELECT senses.suggestions(%s)", text(word, "word"))

    def synset_name(self, synset: str) -> str:
        """Give the name of a synset that is named in any way.

        >>> store.synset_name("02084071-n")
        'dog.n.01'
        """
        return str(self._value("senses.synset_name(%s)", text(synset, "synset")))

    def interlingual_id(self, synset: str) -> str | None:
        """Give the id that a synset has in every edition and language, if it has one.

        >>> store.interlingual_id("dog.n.01")
        'i46360'
        """
        return self._value("senses.interlingual_id(%s)", text(synset, "synset"))  # type: ignore[no-any-return]

    def lcs(self, a: str, b: str) -> str | None:
        """Name the least common subsumer of two synsets, if they have one.

        >>> store.lcs("dog.n.01", "cat.n.01")
        'carnivore.n.01'
        """
        return self._value("senses.lcs(%s, %s)", text(a, "a"), text(b, "b"))  # type: ignore[no-any-return]

    def lcs_many(self, pairs: Iterable[tuple[str, str]]) -> list[str | None]:
        """Do as `lcs`, for many pairs at once."""
        return self._map(_SQL["lcs_many"], _columns(pairs), {}, _PAIRS_A_QUERY)

    def all_lcs(self, a: str, b: str) -> list[str]:
        """Name every common ancestor that ties with the least common subsumer."""
        return self._column("SELECT synset FROM senses.all_lcs(%s, %s)", text(a, "a"), text(b, "b"))

    def ancestors(self, synset: str) -> list[results.Relative]:
        """List the synsets above a synset, nearest first.

        >>> store.ancestors("dog.n.01")[0]
        Relative(synset='canine.n.02', distance=1, depth=12)
        """
        return self._rows(
            results.Relative, "SELECT * FROM senses.ancestors(%s)", text(synset, "synset")
        )

    def descendants(self, synset: str) -> list[results.Relative]:
        """List the synsets below a synset, nearest first."""
        return self._rows(
            results.Relative, "SELECT * FROM senses.descendants(%s)", text(synset, "synset")
        )

    def hypernym_paths(self, synset: str) -> list[list[str]]:
        """List each path from a root down to a synset."""
        return self._column("SELECT * FROM senses.hypernym_paths(%s)", text(synset, "synset"))

    def hypernym_lines(self, synsets: Iterable[str]) -> dict[str, list[str]]:
        """Give each of many synsets its shortest path up to a root."""
        return dict(self._fetch(_SQL["hypernym_lines"], arguments.texts(synsets, "synsets")))

    def depth(self, synset: str) -> int | None:
        """Count the edges on the longest path from a synset to a root."""
        return self._value("senses.depth(%s)", text(synset, "synset"))  # type: ignore[no-any-return]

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
        constant = _NO_LETTER.sub("?", text(measure, "measure"))
        call = f"senses.similarity(%s, %s, '{constant}', %s, %s)"
        given = text(a, "a"), text(b, "b"), text(model, "model"), text(ic, "ic")
        return self._value(call, *given)  # type: ignore[no-any-return]

    def similarities(
        self,
        pairs: Iterable[tuple[str, str]],
        measure: str = "hybrid",
        model: str = "default",
        *,
        ic: str = "intrinsic",
    ) -> list[float | None]:
        """Do as `similarity`, for many pairs at once, on several connections."""
        settings = arguments.named_texts(measure=measure, model=model, ic=ic)
        return self._map(_SQL["similarities"], _columns(pairs), settings, _PAIRS_A_QUERY)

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
        among = (
            *(count(k, "k"), optional_text(under, "under")),
            *(text(model, "model"), optional_text(pos, "pos")),
        )
        if isinstance(origin, str):
            given = origin, *among, optional_text(rerank, "rerank")
            return self._rows(results.Neighbour, _SQL["nearest_to_synset"], *given)
        if rerank:
            raise InputError("Only the neighbours of a synset can be re-ranked.")
        vector = arguments.vector(origin, "origin")
        self._check()
        rows = self._database.fetch(_SQL["nearest_to_vector"], (vector, *among), vectors=True)
        return list(map(results.Neighbour._make, rows))

    def nearest_words(
        self, word: str, k: int = 10, *, model: str = "default"
    ) -> list[results.WordNeighbour]:
        """List the words nearest a word."""
        given = text(word, "word"), count(k, "k"), text(model, "model")
        return self._rows(
            results.WordNeighbour, "SELECT * FROM senses.nearest_words(%s, %s, %s)", *given
        )

    def analogy(
        self, a: str, b: str, c: str, k: int = 10, *, model: str = "default"
    ) -> list[results.Neighbour]:
        """List the synsets nearest a - b + c, each a synset or a word."""
        given = text(a, "a"), text(b, "b"), text(c, "c"), count(k, "k"), text(model, "model")
        return self._rows(results.Neighbour, _SQL["analogy"], *given)

    def query_senses(self, text: str) -> list[results.QuerySense]:
        """Rank the senses of each word of a query, which has at most 10,000 characters.

        >>> [row.synset for row in store.query_senses("bank loan officer") if row.rank == 1][0]
        'bank_loan.n.01'
        """
        query = arguments.context(arguments.text(text, "text"), "text")
        return self._rows(results.QuerySense, "SELECT * FROM senses.query_senses(%s)", query)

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
        given = (
            *(text(word, "word"), arguments.context(context, "context"), text(model, "model")),
            *(arguments.number(delta, "delta"), count(m, "m")),
            optional_text(neighbour_model, "neighbour_model"),
        )
        return self._rows(results.Member, _SQL["sense_embed"], *given)

    def models(self) -> list[results.VectorModel]:
        """List the vector models.

        >>> store.models()[0].relation
        'senses.synset_vectors'
        """
        return self._rows(results.VectorModel, _SQL["models"])


def _columns(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    listed = arguments.rows(pairs, "pairs")
    return {
        name: arguments.texts([pair[side] for pair in listed], "pairs")
        for side, name in enumerate("ab")
    }
