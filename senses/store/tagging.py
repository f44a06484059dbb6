"""The part of `Store` that chooses senses without storing them, and scores and tunes methods."""

import functools
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from senses.db.statements import statements
from senses.errors import InputError, SensesError
from senses.results import Annotation, RankedAnnotation
from senses.runtime import folders
from senses.runtime.defaults import TAUGHT_WORDS
from senses.store import arguments
from senses.store.client import StrPath
from senses.store.loading import Loading

if TYPE_CHECKING:
    from senses.evaluation.wsd import WsdScore
    from senses.runtime.arrays import Array
    from senses.tagging.annotator import Annotator, Recipe
    from senses.tagging.derived import DerivedTables
    from senses.tagging.targets import Target
    from senses.wsd.custom import CustomMethod


class MethodOptions(TypedDict, total=False):
    model: str
    window: int
    stopwords: str | Path | Iterable[str] | None
    weights: str | Path | None


class Tagging(Loading):
    @functools.cached_property
    def _annotators(self) -> Callable[["DerivedTables", "Recipe", str], "Annotator"]:
        """Keep the latest few, each by its tables, its recipe and its model's digest."""
        from senses.tagging.annotator import Annotator

        threads = self._threads
        return functools.lru_cache(8)(
            lambda derived, recipe, _: Annotator(derived, recipe, threads)
        )

    def _annotator(
        self, method: "str | CustomMethod", **options: Unpack[MethodOptions]
    ) -> "Annotator":
        from senses.tagging.annotator import Annotator, Recipe
        from senses.tagging.parts import LexiconRemovedError

        recipe, digest = Recipe.of(method, **options), ""
        if recipe.model != "default":  # any other may be replaced under its name
            digest = self._value("(senses._model_named(%s)).digest", recipe.model)
        while True:
            with suppress(LexiconRemovedError):
                derived = self._derived
                if derived.own:
                    derived.load()
                if callable(method):
                    return Annotator(derived, recipe)
                return self._annotators(derived, recipe, digest)

    @overload
    def tag(
        self, text: str, method: "str | CustomMethod" = ..., *, top: None = None,
        word: str | None = ..., span: tuple[int, int] | None = ..., pos: str | None = ...,
        **options: Unpack[MethodOptions],
    ) -> list[Annotation]: ...  # fmt: skip

    @overload
    def tag(
        self, text: str, method: "str | CustomMethod" = ..., *, top: int,
        word: str | None = ..., span: tuple[int, int] | None = ..., pos: str | None = ...,
        **options: Unpack[MethodOptions],
    ) -> list[RankedAnnotation]: ...  # fmt: skip

    def tag(
        self,
        text: str,
        method: "str | CustomMethod" = "contextual",
        *,
        top: int | None = None,
        word: str | None = None,
        span: tuple[int, int] | None = None,
        pos: str | None = None,
        **options: Unpack[MethodOptions],
    ) -> list[Any]:
        """Choose the senses of a text's words, and store nothing.

        With `top`, each row lists that many `alternatives`. With a `word` or a `span` of
        characters, only that is tagged, and it always gets a sense, of `pos` if that is given.

        >>> store.tag("She sat on the bank of the river.", word="bank")[0].synset
        'bank.n.01'
        """
        from senses.tagging import texts

        text, target = arguments.text(text, "text"), _target(word, span, pos)
        top = arguments.optional_count(top, "top", 1)
        return texts.tag(self._annotator(method, **options), [text], top=top, target=target)[0]

    def tag_many(
        self,
        texts: Iterable[str],
        method: "str | CustomMethod" = "contextual",
        *,
        top: int | None = None,
        **options: Unpack[MethodOptions],
    ) -> list[list[Any]]:
        """Do as `tag`, for many texts at once."""
        from senses.tagging.texts import tag

        listed, top = arguments.texts(texts, "texts"), arguments.optional_count(top, "top", 1)
        return tag(self._annotator(method, **options), listed, top=top)

    def tag_tokens(
        self,
        tokens: Iterable[str],
        method: "str | CustomMethod" = "contextual",
        *,
        top: int | None = None,
        **options: Unpack[MethodOptions],
    ) -> list[Any]:
        """Tag text that is already tokenised, giving each token its row or None.

        >>> [row and row.lemma for row in store.tag_tokens(["Geese", "love", "ice", "cream", "."])]
        ['goose', 'love', 'ice_cream', 'ice_cream', None]
        """
        from senses.tagging import texts

        listed, top = arguments.texts(tokens, "tokens"), arguments.optional_count(top, "top", 1)
        return texts.tag_tokens(self._annotator(method, **options), listed, top)

    def context_vectors(
        self,
        text: str,
        method: str = "contextual",
        *,
        word: str | None = None,
        span: tuple[int, int] | None = None,
        weights: StrPath | None = None,
    ) -> "Array":
        """Return what each word that `tag` lists means in its context, as (words, 384).

        Its dot product with `synset_vectors` of the same method says how well a sense fits.

        >>> store.context_vectors("She sat on the bank of the river.", word="bank").shape
        (1, 384)
        """
        from senses.tagging import texts

        text, target = arguments.text(text, "text"), _target(word, span, None)
        return texts.context_vectors(self._annotator(method, weights=weights), text, target)

    def synset_vectors(
        self,
        synsets: Iterable[str],
        model: str = "default",
        *,
        method: str | None = None,
        weights: StrPath | None = None,
    ) -> "Array":
        """Return a row a synset: a model's vector or, with `method`, that method's own.

        A synset that the model lacks gets zeros.

        >>> store.synset_vectors(["dog.n.01", "cat.n.01"]).shape
        (2, 384)
        """
        ids = self._column(statements("derived")["synset_ids"], arguments.texts(synsets, "synsets"))
        if method is None:
            return self._derived.vectors_of(ids, arguments.text(model, "model"))
        if model != "default":
            raise InputError("Give a model or a method, not both.")
        return self._annotator(method, weights=weights).contextual().synset_vectors[ids]

    def evaluate_wsd(
        self,
        file: StrPath,
        method: "str | CustomMethod" = "contextual",
        *,
        raw: bool = False,
        keys: StrPath | None = None,
        **options: Unpack[MethodOptions],
    ) -> "WsdScore":
        """Score a method on sense-tagged XML. With `raw`, it gets no lemmas or parts of speech."""
        from senses.evaluation import wsd

        return wsd.evaluate(
            self._annotator(method, **options),
            arguments.path(file, "file"),
            None if keys is None else arguments.path(keys, "keys"),
            raw=raw,
        )

    def tune(
        self,
        output: StrPath,
        method: str = "contextual",
        *,
        data: Sequence[StrPath] = (),
        encoder: str | None = None,
        epochs: int | None = None,
        semcor: float = 1.0,
        glosses: StrPath | None = None,
        treebank: StrPath | None = None,
        text: Sequence[StrPath] = (),
        words: int = TAUGHT_WORDS,
        job: str | None = None,
    ) -> str:
        """Write weights for a method, and return their digest. Run again, a stopped run goes on.

        With only `data`, tagged XML, it adapts the shipped weights. Otherwise it starts afresh, on
        SemCor, tagged `glosses`, a `treebank`, and so many `words` of `text` as `accurate` labels them.
        With `job`, it learns from that job's corrections and pins.
        """
        if job is not None:
            from senses.tuning import corrected

            if data or encoder or epochs or glosses or treebank or text or semcor != 1:
                raise InputError(
                    "--job learns from a job's corrections, and takes no other data or settings."
                )
            job = arguments.text(job, "job")
            with folders.replacing(arguments.path(output, "output")) as staging:
                weights = corrected.tune(self._derived, job, method, self.progress)
                staging.write_bytes(weights.content)
            return weights.digest
        try:
            from senses.tuning import recipes
        except ModuleNotFoundError as error:
            raise SensesError("Tuning needs the `train` extra: pip install torch") from error
        plan = recipes.Plan(
            method,
            [arguments.path(file, "data") for file in arguments.listed(data, "data")],
            arguments.optional_text(encoder, "encoder"),
            arguments.optional_count(epochs, "epochs", 1),
            arguments.number(semcor, "semcor"),
            None if glosses is None else arguments.path(glosses, "glosses"),
            None if treebank is None else arguments.path(treebank, "treebank"),
            [arguments.path(file, "text") for file in arguments.listed(text, "text")],
            arguments.count(words, "words", 1),
        )
        with folders.replacing(arguments.path(output, "output")) as staging:
            weights = recipes.tune(self._derived, plan, self.progress)
            staging.write_bytes(weights.content)
        return weights.digest


def _target(word: object, span: object, pos: object) -> "Target | None":
    from senses.tagging.targets import Target

    if word is None and span is None:
        if pos is not None:
            raise InputError("A part of speech goes with a word or a span.")
        return None
    if word is not None and span is not None:
        raise InputError("Give a word or a span, not both.")
    bounds = None
    if span is not None:
        start, end = (arguments.count(place, "span") for place in arguments.rows([span], "span")[0])
        bounds = start, end
    return Target(
        arguments.optional_text(word, "word"), bounds, arguments.optional_text(pos, "pos")
    )
