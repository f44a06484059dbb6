"""The part of `Store` that reads text in Python: free text, and unknown words.

NumPy, Numba and the encoder are imported where they are used, so that other queries start quickly.
"""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from senses.errors import InputError
from senses.results import Neighbour, Pair
from senses.store.client import vector_text
from senses.store.tagging import Tagging
from senses.store.word_queries import WordQueries

if TYPE_CHECKING:
    from senses.runtime.arrays import Array

SYNSET_LIKE = re.compile(r"(?i)\s*(.+\.[nvasr]\.\d+|.+%\d:.*|\d+-[nvasr]|[nvasr]\d{8})\s*")
_VECTOR_MEASURES = ("hybrid", "strict", "cosine", "tanimoto")


class WordOptions(TypedDict, total=False):
    delta: float
    m: int
    neighbour_model: str | None
    ic: str


class TextQueries(WordQueries, Tagging):
    @functools.cached_property
    def _centres(self) -> tuple["Array", "Array"]:
        import numpy as np

        text, word = self._fetch("SELECT text_centre, word_centre FROM senses.wordnet")[0]
        return np.array(text, np.float32), np.array(word, np.float32)

    def embed(self, texts: Sequence[str], *, words: bool = False) -> "Array":
        """Place texts, or single words, in the space of the default model.

        >>> store.embed(["a small dog"]).shape
        (1, 384)
        """
        from senses.encoders import encoder
        from senses.runtime.arrays import unit

        centre = self._centres[words]
        vectors = encoder.embed([text.encode(errors="replace").decode() for text in texts])
        return unit(vectors.reshape(-1, len(centre)) - centre)

    def search(
        self, text: str, k: int = 10, *, under: str | None = None, pos: str | None = None
    ) -> list[Neighbour]:
        """List the synsets that best fit a description.

        >>> "veterinarian.n.01" in [row.synset for row in store.search("a doctor who treats animals")]
        True
        """
        if not text.strip():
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
        listed = [Pair(*pair) for pair in pairs]
        if not listed:
            return []
        columns: list[Any] = [list(column) for column in zip(*listed, strict=True)]
        columns += [
            self._senses_in_context(columns[side], columns[side + 2], measure) for side in (0, 1)
        ]
        scores = self._word_similarities(columns, measure, model, options)
        unknown = [i for i, score in enumerate(scores) if score is None]
        words = {word for i in unknown for word in listed[i][:2]}
        for word in filter(SYNSET_LIKE.fullmatch, words):
            self.synset_name(word)  # a mistyped synset is an error, not a new word
        if unknown and model == "default" and measure in _VECTOR_MEASURES:
            words_in_order = [word for word in words if word.strip()]
            embedded = self.embed([word.replace("_", " ") for word in words_in_order], words=True)
            vectors = dict(zip(words_in_order, map(vector_text, embedded.tolist()), strict=True))
            again = [[column[i] for i in unknown] for column in columns]
            again += [list(map(vectors.get, side)) for side in again[:2]]
            rescored = self._word_similarities(again, measure, model, options)
            for i, score in zip(unknown, rescored, strict=True):
                scores[i] = score
        return scores

    def _senses_in_context(
        self, words: list[str], contexts: list[str | None], measure: str
    ) -> list[str | None]:
        if measure not in ("hybrid", "strict") or not any(contexts):
            return [None] * len(words)
        from senses.tagging import texts as tagging

        return list(tagging.senses_in_context(self._annotator("contextual"), words, contexts))

    def _word_similarities(
        self, columns: list[Any], measure: str, model: str, options: WordOptions
    ) -> list[float | None]:
        vectors = ", vector_a => senses._halfvec(c6), vector_b => senses._halfvec(c7)"
        call = f"""senses.word_similarity(c0, c1, %s, %s, c2, c3, %s, %s, %s,
                                          sense_a => c4, sense_b => c5, ic => %s{vectors if columns[6:] else ""})"""
        settings = (
            options.get("delta", 0.5),
            options.get("m", 10),
            options.get("neighbour_model"),
            options.get("ic", "intrinsic"),
        )
        chunk = min(2000, max(len(columns[0]) // 8, 50))
        return self._map(call, columns, [measure, model, *settings], chunk)
