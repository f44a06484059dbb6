"""The part of `Store` that chooses senses without storing them, and scores and tunes methods."""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from senses.errors import SensesError
from senses.results import Annotation
from senses.runtime import folders
from senses.store.client import StrPath
from senses.store.loading import Loading

if TYPE_CHECKING:
    from senses.evaluation.wsd import WsdScore
    from senses.tagging.annotator import Annotator, Recipe
    from senses.wsd.custom import CustomMethod


class MethodOptions(TypedDict, total=False):
    model: str
    window: int
    stopwords: str | Path | Iterable[str] | None
    weights: str | Path | None


class Tagging(Loading):
    @functools.cached_property
    def _annotators(self) -> Callable[["Recipe", str], "Annotator"]:
        """Keep the latest few, each by its recipe and its model's digest."""
        from senses.tagging.annotator import Annotator

        derived, threads = self._derived, self._threads
        return functools.lru_cache(8)(lambda recipe, _: Annotator(derived, recipe, threads))

    def _annotator(
        self, method: "str | CustomMethod", **options: Unpack[MethodOptions]
    ) -> "Annotator":
        from senses.tagging.annotator import Annotator, Recipe

        recipe = Recipe.of(method, **options)
        if callable(method):
            return Annotator(self._derived, recipe)
        if recipe.model == "default":
            return self._annotators(recipe, "")
        # Any other model may be replaced under its name.
        return self._annotators(
            recipe, self._value("(senses._model_named(%s)).digest", recipe.model)
        )

    def tag(
        self,
        text: str,
        method: "str | CustomMethod" = "contextual",
        **options: Unpack[MethodOptions],
    ) -> list[Annotation]:
        """Choose the senses of a text's words, and store nothing.

        >>> [row.synset for row in store.tag("She sat on the bank of the river.")][1:]
        ['bank.n.01', 'river.n.01']
        """
        return self.tag_many([text], method, **options)[0]

    def tag_many(
        self,
        texts: Iterable[str],
        method: "str | CustomMethod" = "contextual",
        **options: Unpack[MethodOptions],
    ) -> list[list[Annotation]]:
        """Do as `tag`, for many texts at once."""
        from senses.tagging import texts as tagging

        return tagging.tag(self._annotator(method, **options), list(texts))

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
            Path(file),
            None if keys is None else Path(keys),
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
    ) -> str:
        """Write weights for a method, from SemCor or from your own tagged XML; return their digest."""
        try:
            from senses.tuning import recipes
        except ModuleNotFoundError as error:
            raise SensesError("Tuning needs the `train` extra: pip install '.[train]'") from error
        files = [Path(file) for file in data]
        with folders.replacing(Path(output)) as staging:
            weights = recipes.tune(
                self._derived,
                method,
                data=files,
                encoder=encoder,
                epochs=epochs,
                semcor_share=semcor,
                progress=self.progress,
            )
            staging.write_bytes(weights.content)
        return weights.digest
