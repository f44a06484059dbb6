"""The part of `Store` that reads text in Python: free text, and unknown words.

NumPy, Numba and the encoder are imported where they are used, so that other queries start quickly.
"""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from senses.db.statements import statements
from senses.errors import InputError
from senses.results import Explanation, Neighbour, Pair
from senses.store import arguments
from senses.store.tagging import Tagging
from senses.store.word_queries import WordQueries

if TYPE_CHECKING:
    from senses.runtime.arrays import Array

_SQL = statements("words")
SYNSET_LIKE = re.compile(
    r"(?i)\s*(.+\.[nvasr]\.\d+|.+%\d:.*|\d+-[nvasr]|[nvasr]\d{8}|i\d+|oewn-\d+-[nvasr])\s*"
)
_VECTOR_MEASURES = ("hybrid", "strict", "cosine", "tanimoto")

Columns = dict[str, list[Any]]
"""Pairs of words, as a list for each argument of the SQL function."""


class WordOptions(TypedDict, total=False):
    delta: float
    m: int
    neighbour_model: str | None
    ic: str
    lang: str | None
    lang_b: str | None


class TextQueries(WordQueries, Tagging):
    @functools.cached_property
    def _centres(self) -> tuple["Array", "Array"]:
        import numpy as np

        text, word = self._fetch(_SQL["centres"])[0]
        return np.array(text, np.float32), np.array(word, np.float32)

    def embed(self, texts: Iterable[str], *, words: bool = False) -> "Array":
        """Place texts, or single words, in the space of the default model.

        >>> store.embed(["a small dog"]).shape
        (1, 384)
        """
        from senses.encoders import encoder
        from senses.runtime.arrays import unit

        listed = [
            text.encode(errors="replace").decode() for text in arguments.texts(texts, "texts")
        ]
        centre = self._centres[bool(words)]
        return unit(encoder.embed(listed) - centre) if listed else centre[None][:0]

    def search(
        self, text: str, k: int = 10, *, under: str | None = None, pos: str | None = None
    ) -> list[Neighbour]:
        """List the synsets that best fit a description.

        >>> "veterinarian.n.01" in [row.synset for row in store.search("a doctor who treats animals")]
        True
        """
        if not arguments.text(text, "text").strip():
            raise InputError("Give some words to search for.")
        return self.nearest(self.embed([text])[0].tolist(), k, under=under, pos=pos)

    def word_similarity(
        self,
        a: str,
        b: str,
        measure: str = "hybrid",
        model: str = "default",
        *,
        context_a: str | None = None,
        context_b: str | None = None,
        **options: Unpack[WordOptions],
    ) -> float | None:
        """Score two words or synsets. The encoder stands in for words that WordNet lacks.

        >>> store.word_similarity("cars", "automobile") > store.word_similarity("cars", "tulip")
        True
        """
        return self.word_similarities(
            [Pair(a, b, context_a, context_b)], measure, model, **options
        )[0]

    def word_similarities(
        self,
        pairs: Iterable[Pair | tuple[str, str]],
        measure: str = "hybrid",
        model: str = "default",
        **options: Unpack[WordOptions],
    ) -> list[float | None]:
        """Do as `word_similarity`, for many pairs at once, on several connections."""
        settings = _settings(measure, model, options)
        columns = self._columns(pairs, settings)
        scores = self._map(_SQL["word_similarities"], columns, settings, _chunk(columns))
        unknown = [i for i, score in enumerate(scores) if score is None]
        words = {columns[side][i] for i in unknown for side in "ab"}
        for word in filter(SYNSET_LIKE.fullmatch, words):
            self.synset_name(word)  # a mistyped synset is an error, not a new word
        unknown = [i for i in unknown if columns["a"][i].strip() and columns["b"][i].strip()]
        has_english = "eng" in (settings["lang_a"], settings["lang_b"])
        if unknown and has_english and model == "default" and measure in _VECTOR_MEASURES:
            again = {name: [column[i] for i in unknown] for name, column in columns.items()}
            for i, score in zip(unknown, self._by_the_encoder(again, settings), strict=True):
                scores[i] = score
        return scores

    def explain(
        self,
        a: str,
        b: str,
        measure: str = "hybrid",
        model: str = "default",
        *,
        context_a: str | None = None,
        context_b: str | None = None,
        ic: str = "intrinsic",
        lang: str | None = None,
        lang_b: str | None = None,
    ) -> Explanation | None:
        """Take apart the score of two synsets, or of the senses that two words' score rests on.

        >>> store.explain("dog", "cat").path_b
        ['cat.n.01', 'feline.n.01', 'carnivore.n.01']
        """
        settings = _settings(measure, model, {"ic": ic, "lang": lang, "lang_b": lang_b})
        columns = self._columns([Pair(a, b, context_a, context_b)], settings)
        self._check()
        pair = {name: column[0] for name, column in columns.items()}
        rows = self._database.fetch(_SQL["explain"], settings | pair)
        return Explanation(*rows[0]) if rows else None

    def _columns(
        self, pairs: Iterable[Pair | tuple[str, str]], settings: Mapping[str, Any]
    ) -> Columns:
        """Check pairs, and find the sense that each word has in its context."""
        listed = [Pair(*row) for row in arguments.rows(pairs, "pairs", range(2, 5))]
        columns: Columns = {}
        for word, context in [("a", "context_a"), ("b", "context_b")]:
            columns[word] = [arguments.text(getattr(pair, word), word) for pair in listed]
            columns[context] = [
                arguments.context(getattr(pair, context), context) for pair in listed
            ]
        for side in "ab":
            words, contexts = columns[side], columns[f"context_{side}"]
            if any(contexts) and settings[f"lang_{side}"] != "eng":
                raise InputError("Only an English word can have a context.")
            columns[f"sense_{side}"] = self._senses_in_context(words, contexts, settings["measure"])
        return columns

    def _senses_in_context(
        self, words: list[str], contexts: list[str | None], measure: str
    ) -> list[str | None]:
        if measure not in ("hybrid", "strict") or not any(contexts):
            return [None] * len(words)
        from senses.tagging import texts as tagging

        return list(tagging.senses_in_context(self._annotator("contextual"), words, contexts))

    def _by_the_encoder(self, columns: Columns, settings: Mapping[str, Any]) -> list[float | None]:
        """Score pairs again, with the encoder's vector of each word at hand."""
        from pgvector import HalfVector

        words = list(dict.fromkeys(columns["a"] + columns["b"]))
        embedded = self.embed([word.replace("_", " ") for word in words], words=True)
        vectors = dict(zip(words, map(HalfVector, embedded), strict=True))
        given = columns | {f"vector_{side}": [vectors[w] for w in columns[side]] for side in "ab"}
        query = _SQL["embedded_word_similarities"]
        return self._map(query, given, settings, _chunk(columns), vectors=True)


def _settings(measure: str, model: str, options: WordOptions) -> dict[str, Any]:
    arguments.known(options, WordOptions.__annotations__)
    lang = arguments.optional_text(options.get("lang"), "lang") or "eng"
    return {
        "lang_a": lang,
        "lang_b": arguments.optional_text(options.get("lang_b"), "lang_b") or lang,
        **arguments.named_texts(measure=measure, model=model, ic=options.get("ic", "intrinsic")),
        "delta": arguments.number(options.get("delta", 0.5), "delta"),
        "m": arguments.count(options.get("m", 10), "m"),
        "neighbour_model": arguments.optional_text(
            options.get("neighbour_model"), "neighbour_model"
        ),
    }


def _chunk(columns: Columns) -> int:
    return min(2000, max(len(columns["a"]) // 8, 50))
