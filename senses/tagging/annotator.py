"""A method made ready to run on a store's WordNet. Jobs, `tag` and `evaluate` share it."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from senses.corpus.decoding import read_text
from senses.db.connection import connect
from senses.errors import InputError
from senses.runtime.arrays import Array
from senses.tagging import contrasts, own_senses
from senses.tagging.derived import DerivedTables, Tables
from senses.tagging.parts import Part
from senses.vectors import models
from senses.wsd import fast, tokens
from senses.wsd.candidates import Candidates, find_candidates
from senses.wsd.choices import Choices, Method, annotated
from senses.wsd.custom import CustomMethod, run_custom
from senses.wsd.inventory import FormIndex
from senses.wsd.tokens import Tokens
from senses.wsd.weights import Weights, stop_words

if TYPE_CHECKING:
    from senses.wsd.contextual import Contextual

ENCODER_METHODS = ("contextual", "accurate")
TUNED_METHODS = (*ENCODER_METHODS, "fast")
METHODS = (*TUNED_METHODS, "first-sense", "mssa", "mssa-d")
_PAPER_METHODS = ("mssa", "mssa-d")
_WIDEST_WINDOW = 1000


@dataclass(frozen=True)
class Recipe:
    """Everything that decides which senses are chosen. It travels to workers."""

    method: str | CustomMethod
    model: str = models.DEFAULT
    window: int = 1
    stop_words: tuple[str, ...] = ()
    own_weights: Weights | None = None

    @classmethod
    def of(
        cls,
        method: str | CustomMethod = "contextual",
        *,
        model: str = models.DEFAULT,
        window: int = 1,
        stopwords: str | Path | Iterable[str] | None = None,
        weights: str | Path | None = None,
    ) -> Recipe:
        """Check the options that users give, and read their files."""
        if not callable(method) and method not in METHODS:
            raise InputError(f"No method {method!r}. The methods are {', '.join(METHODS)}.")
        if method not in _PAPER_METHODS and (model != models.DEFAULT or stopwords is not None):
            raise InputError("--model and --stopwords go with --method mssa or mssa-d.")
        if not 1 <= window <= _WIDEST_WINDOW or (window != 1 and method != "mssa"):
            raise InputError(f"--window is 1 to {_WIDEST_WINDOW:,}, and goes with --method mssa.")
        if weights is not None and method not in TUNED_METHODS:
            raise InputError("--weights goes with --method contextual, accurate or fast.")
        if isinstance(stopwords, str | Path):
            stopwords = _read_stop_words(Path(stopwords))
        stops = stop_words() if stopwords is None else sorted({w.lower() for w in stopwords})
        own = None if weights is None else Weights.read(Path(weights), str(method))
        return cls(method, model, window, tuple(stops) if method in _PAPER_METHODS else (), own)

    @property
    def name(self) -> str:
        if isinstance(self.method, str):
            return self.method
        return str(getattr(self.method, "__name__", type(self.method).__name__))

    def weights(self, method: str) -> Weights:
        return self.own_weights if self.own_weights and method == self.method else _shipped(method)


_shipped = functools.cache(Weights.shipped)


def _read_stop_words(file: Path) -> list[str]:
    lines = (line.partition("#")[0] for line in read_text(file).splitlines())
    return " ".join(lines).translate(str.maketrans('’,;"', "'   ")).split()


class Annotations(NamedTuple):
    """Chosen senses. Spans count code points in `tokens.text`, which joins the documents."""

    tokens: Tokens
    bounds: Array  # (documents + 1,)
    firsts: Array  # each annotation's first token
    starts: Array
    ends: Array
    senses: Array
    confidences: Array
    foreign: Array | None = None  # (documents,) those that aren't English

    @classmethod
    def of(cls, found: Candidates, choices: Choices, words: Array) -> Annotations:
        columns = (found.firsts, *found.spans(), choices.senses, choices.confidences)
        bounds = np.searchsorted(words, found.bounds)
        return cls._make(
            [found.tokens, bounds, *(column[words] for column in columns), found.foreign]
        )


class Annotator:
    def __init__(self, derived: DerivedTables, recipe: Recipe, threads: int = 1) -> None:
        self.derived, self.inventory, self._recipe = derived, derived.inventory, recipe
        self._threads = threads
        self.settings: dict[str, Any] = {"method": recipe.name, "tokeniser": tokens.VERSION}
        """What a job records, and what must stay the same for it to go on."""
        self.nested = False
        """Whether the method chooses between a phrase and the words within it."""
        self._paper_index: FormIndex | None = None
        self._contextual: Contextual | None = None
        self.choose: Method
        match recipe.method:
            case "contextual" | "accurate":
                self.choose = self._contextual = self._load_contextual()
                self.nested = self._contextual.reading.nested
            case "fast":
                self.choose = self.fast()
            case "first-sense":
                self.choose = self.fast().first_sense
            case str():
                self.choose = self._mssa()
            case custom:
                self.choose = functools.partial(run_custom, custom, self.inventory)

    def find(self, texts: Sequence[str], *, nested: bool | None = None) -> Candidates:
        if self._paper_index:
            from senses.wsd.mssa import find_words

            return find_words(texts, self._paper_index)
        return find_candidates(
            texts, self.derived.index, nested=self.nested if nested is None else nested
        )

    def annotate(self, texts: Sequence[str]) -> Annotations:
        found = self.find(texts)
        choices = self.choose(found)
        return Annotations.of(found, choices, annotated(found, choices))

    def _weights(self, method: str) -> Weights:
        found = self._recipe.weights(method)
        self.settings[f"{method}_weights"] = found.digest
        return found

    def fast(self) -> fast.Fast:
        derived, used = self.derived, self._weights("fast")

        def prepare(part: Part) -> dict[str, Array]:
            return fast.prepare(part.inventory, part.index, used.arrays(), part.synset_vectors())

        patch = functools.partial(own_senses.fast_patches, derived.wordnet)
        return fast.Fast(self.inventory, derived.joined("fast", used.digest, prepare, patch))

    def contextual(self) -> Contextual:
        if self._contextual is None:
            raise InputError("Only the methods contextual and accurate have vectors of their own.")
        return self._contextual

    def _load_contextual(self) -> Contextual:
        from senses.encoders import encoder
        from senses.wsd import contextual

        derived, used = self.derived, self._weights(self._recipe.name)

        def prepare(part: Part) -> dict[str, Array]:
            glosses, files = part.gloss_features(), part.lexicographer_files()
            return contextual.prepare(part.inventory, used.arrays(), glosses, files)

        reading = contextual.Reading.of(used.settings)
        self.settings["encoder"] = reading.encoder
        reader = encoder.load(
            used.digest, reading.encoder, used.arrays, reading.revision, reading.layers
        )
        patch = functools.partial(own_senses.contextual_patches, derived.wordnet)
        tables = derived.joined(self._recipe.name, used.digest, prepare, patch)
        quick = self.fast() if tables["blend"][1] else None

        def method(tables: Tables) -> Contextual:
            return contextual.Contextual(
                self.inventory, tables, reader, reading, quick, self._threads
            )

        if (own := derived.own) is None:
            return method(tables)
        contrast = functools.partial(
            contrasts.adjustments, derived, own, method(tables), tables, used.digest
        )
        return method({**tables, **own.cached("contrasts", used.digest, contrast)})

    def _mssa(self) -> Method:
        from senses.wsd import mssa

        derived, recipe = self.derived, self._recipe
        with connect(derived.url) as connection:
            model = models.find(connection, recipe.model)

        def prepare(part: Part) -> dict[str, Array]:
            from senses.vectors.gloss_average import gloss_averages

            if model.kind != "words":
                return mssa.prepare(part.synset_vectors(model.name))
            definitions = [text or "" for text in part.column("definition")]
            with connect(derived.url) as connection:
                means = gloss_averages(connection, model.id, recipe.stop_words, definitions)
            return mssa.prepare(np.pad(means, [(0, 0), (0, model.dimensions - means.shape[1])]))

        tables = derived.joined(f"mssa-{model.digest}", recipe.stop_words, prepare)
        self.settings |= {
            "model": model.name,
            "model_digest": model.digest,
            "window": recipe.window,
            "stop_words": " ".join(recipe.stop_words),
        }
        self._paper_index = derived.paper_index(recipe.stop_words)
        method = mssa.Mssa(
            self.inventory, **tables, refined=model.kind == "senses", window=recipe.window
        )
        return method.local if recipe.method == "mssa" else method.shortest_path
