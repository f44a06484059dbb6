"""The part of `Store` that loads, trains, scores and removes vector models."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from senses.errors import InputError
from senses.runtime import folders
from senses.runtime.defaults import INDEXED_WORDS
from senses.store import arguments
from senses.store.arguments import optional_count, optional_text, text
from senses.store.client import StrPath
from senses.store.text_queries import TextQueries, WordOptions

if TYPE_CHECKING:
    from senses.evaluation.similarity import SimilarityScore
    from senses.papers.refining import Round
    from senses.papers.word2vec import TrainingOptions
    from senses.vectors.transfer import ModelSummary


class ModelTasks(TextQueries):
    def load_vectors(
        self,
        file: StrPath,
        name: str,
        *,
        format: str | None = None,
        edition: str | None = None,
        encoding: str | None = None,
        indexed_words: int = INDEXED_WORDS,
    ) -> "ModelSummary":
        """Load vectors of words, senses or synsets as a model. `edition` says whose offsets they have."""
        from senses.vectors import files, transfer

        path, name = arguments.path(file, "file"), text(name, "name")
        indexed_words = arguments.count(indexed_words, "indexed_words")
        format, encoding = optional_text(format, "format"), optional_text(encoding, "encoding")
        blocks = files.read_vectors(path, format, encoding, self.progress)
        with self.connection() as connection:
            return transfer.store_model(
                connection,
                name,
                blocks,
                origin=path.name,
                settings={"edition": edition} if edition else {},
                edition=edition,
                indexed_words=indexed_words,
                progress=self.progress,
            )

    def export_vectors(
        self, model: str, file: StrPath, *, keys: str | None = None, binary: bool = False
    ) -> int:
        """Write a model's words, senses or synsets in word2vec's format, and count them."""
        from senses.vectors import exporting

        model, path = text(model, "model"), arguments.path(file, "file")
        with self.connection() as connection:
            return exporting.export_model(connection, model, path, keys=keys, binary=binary)

    def remove_model(self, model: str) -> None:
        """Remove a model, and free its space."""
        from senses.runtime import generations
        from senses.vectors import models

        with self.connection() as connection:
            removed = models.remove(connection, text(model, "model"))
        for derived in folders.derived("").glob(f"mssa-{removed.digest}-*"):
            generations.remove(derived)

    def train(
        self, job: str, name: str, *, workers: int | None = None, **options: Any
    ) -> "ModelSummary":
        """Train vectors on a job. Options: dimensions, window, min_count, epochs, skip_gram, seed, words."""
        from senses.papers import word2vec

        return word2vec.train(
            self._derived,
            text(job, "job"),
            text(name, "name"),
            _training_options(options),
            optional_count(workers, "workers", 1),
            self.progress,
        )

    def refine(
        self, job: str, name: str, rounds: int, *, workers: int | None = None, **options: Any
    ) -> list["Round"]:
        """Train as `train` does, then annotate with the result and train again, `rounds` times."""
        from senses.papers import refining

        return refining.refine(
            self._derived,
            text(job, "job"),
            text(name, "name"),
            arguments.count(rounds, "rounds"),
            _training_options(options),
            optional_count(workers, "workers", 1),
            self.progress,
        )

    def load_information_content(
        self,
        name: str,
        *,
        file: StrPath | None = None,
        job: str | None = None,
        edition: str = "3.0",
    ) -> int:
        """Name the information content of an NLTK ic-*.dat file or of a job, for use as `ic`."""
        from senses.wordnet import information

        name, job = text(name, "name"), optional_text(job, "job")
        with self.connection() as connection:
            if file is not None and job is None:
                return information.from_file(
                    connection, name, arguments.path(file, "file"), text(edition, "edition")
                )
            if job is not None and file is None:
                return information.from_job(connection, name, job)
        raise InputError("Give either a file or a job.")

    def evaluate_similarity(
        self,
        files: Sequence[StrPath] = (),
        *,
        models: Sequence[str] = ("default",),
        measures: Sequence[str] = ("hybrid",),
        pos: str | None = None,
        encoding: str | None = None,
        **options: Unpack[WordOptions],
    ) -> list["SimilarityScore"]:
        """Correlate measures with rated pairs; without files, with WordSim353 and SimLex-999."""
        from senses.evaluation import similarity

        models, measures = arguments.texts(models, "models"), arguments.texts(measures, "measures")
        paths = [arguments.path(file, "files") for file in arguments.listed(files, "files")]
        datasets = similarity.read_datasets(paths, pos, encoding)
        return similarity.evaluate(
            lambda *run: self.word_similarities(*run, **options),
            datasets,
            models,
            measures,
            self.progress,
        )


def _training_options(options: Mapping[str, Any]) -> "TrainingOptions":
    """Check the options, and make them plain numbers, which a model's settings can hold."""
    from senses.papers.word2vec import TrainingOptions

    defaults = dataclasses.asdict(TrainingOptions())
    arguments.known(options, defaults)
    plain: dict[str, Any] = {
        name: bool(value) if isinstance(defaults[name], bool) else arguments.whole(value, name)
        for name, value in options.items()
        if value is not None
    }
    return TrainingOptions(**plain)
