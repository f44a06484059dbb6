"""The public API. Each method imports what it needs, so that a query starts quickly."""

import logging
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

from senses import folders
from senses.corpus.documents import Document, ReadOptions
from senses.db import schema
from senses.db.job_queries import JobQueries
from senses.defaults import INDEXED_WORDS
from senses.errors import InputError, SensesError
from senses.progress import Progress, silent
from senses.text_queries import MethodOptions, TextQueries, WordOptions

if TYPE_CHECKING:
    import sqlalchemy

    from senses.disambiguation.custom import CustomMethod
    from senses.evaluation.similarity import SimilarityScore
    from senses.evaluation.wsd import WsdScore
    from senses.jobs.refining import Round
    from senses.jobs.run import JobSummary
    from senses.loading import WordNetSummary
    from senses.vectors.transfer import ModelSummary

log = logging.getLogger(__name__)

StrPath = str | Path


class Store(TextQueries, JobQueries):
    """A store of word meanings. One object can serve many threads.

    Without a URL it uses SENSES_DATABASE_URL or, without that, the embedded server.

    >>> with Store() as own:
    ...     own.lcs("policeman.n.01", "chef.n.01")
    'person.n.01'
    """

    def __init__(
        self, database_url: str | None = None, *, pool_size: int = 10, progress: Progress = silent
    ) -> None:
        super().__init__(database_url, pool_size=pool_size)
        self.progress = progress

    def engine(self) -> "sqlalchemy.Engine":
        """Make a SQLAlchemy engine, for use with `senses.db.views`."""
        self._check()
        return schema.engine(self._database)

    def load_wordnet(
        self, edition: str | None = None, *, source: StrPath | None = None
    ) -> "WordNetSummary":
        """Create the schema, and load WordNet (3.0 unless told) and the default model, once.

        >>> store.load_wordnet()
        WordNetSummary(edition='3.0', synsets=117659, senses=206941, changed=False)
        """
        from senses.loading import load_wordnet

        return load_wordnet(
            self._database, edition, None if source is None else Path(source), self.progress
        )

    def ensure_wordnet(self) -> None:
        """Load WordNet 3.0 into an empty embedded store. An external one must be loaded on purpose."""
        if not self._is_ready and self._database.embedded and not schema.edition(self._database):
            log.info("The store is empty, so WordNet 3.0 is loaded first.")
            self.load_wordnet()
        self._check()

    def annotate(
        self,
        corpus: StrPath | Iterable[StrPath] | Iterable[Document] | None = None,
        method: "str | CustomMethod" = "contextual",
        *,
        job: str | None = None,
        query: str | None = None,
        format: str | None = None,
        encoding: str | None = None,
        text_field: str | None = None,
        id_field: str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        prune: bool = False,
        **options: Unpack[MethodOptions],
    ) -> "JobSummary":
        """Annotate files, `Document`s or the rows of a query. Run again, it does what is left.

        >>> store.annotate([Document("note", "The dogs barked.")], "fast", job="notes").annotations
        2
        """
        from senses.annotator import Recipe
        from senses.jobs import corpora
        from senses.jobs.run import run_job

        recipe = Recipe.of(method, **options)
        reading = ReadOptions(format, encoding, text_field, id_field)
        if (corpus is None) == (query is None):
            raise InputError("Give either a corpus (--corpus) or a query (--query).")
        source = (
            corpora.from_query(self._database.url(), query, reading)
            if query
            else corpora.from_any(corpus, reading)
        )
        self.ensure_wordnet()
        placement: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "prune": prune}
        return run_job(
            self._database.url(), source, recipe, job=job, progress=self.progress, **placement
        )

    def import_corpus(
        self,
        file: StrPath,
        *,
        job: str | None = None,
        keys: StrPath | None = None,
        edition: str | None = None,
        encoding: str | None = None,
    ) -> "JobSummary":
        """Make a job from `word#offset#pos` lines, or from sense-tagged XML and its key file."""
        from senses.jobs.importing import imported_corpus
        from senses.jobs.run import run_job

        key_file = None if keys is None else Path(keys)
        corpus = imported_corpus(
            self._resources, Path(file), keys=key_file, edition=edition, encoding=encoding
        )
        return run_job(self._database.url(), corpus, None, job=job, progress=self.progress)

    def export(self, job: str, format: str, output: StrPath | IO[bytes]) -> int:
        """Write a job as jsonl, csv, parquet, conllu or mssa, and count its annotations."""
        from senses.jobs.export import export

        self._value("senses._job_id(%s)", job)
        if not isinstance(output, str | Path):
            return export(self._resources, job, format, output)
        with folders.replacing(Path(output)) as staging, staging.open("wb") as stream:
            return export(self._resources, job, format, stream)

    def remove_job(self, job: str) -> None:
        """Remove a job, and free its space."""
        from senses.jobs import ledger

        self._check()
        ledger.remove(self._database.url(), job)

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
        """Load word or `word#offset#pos` vectors as a model. `edition` says whose offsets they are."""
        from senses.vectors import files, transfer

        path = Path(file)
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
        from senses.vectors import transfer

        with self.connection() as connection:
            return transfer.export_model(connection, model, Path(file), keys=keys, binary=binary)

    def remove_model(self, model: str) -> None:
        """Remove a model, and free its space."""
        from senses.vectors import models

        with self.connection() as connection:
            removed = models.remove(connection, model)
        for derived in folders.derived("").glob(f"mssa-{removed.digest}-*"):
            shutil.rmtree(derived, ignore_errors=True)

    def train(
        self, job: str, name: str, *, workers: int | None = None, **options: Any
    ) -> "ModelSummary":
        """Train vectors on a job. Options: dimensions, window, min_count, epochs, skip_gram, seed, words."""
        from senses.jobs import word2vec

        return word2vec.train(
            self._resources, job, name, word2vec.TrainingOptions(**options), workers, self.progress
        )

    def refine(
        self, job: str, name: str, rounds: int, *, workers: int | None = None, **options: Any
    ) -> list["Round"]:
        """Train as `train` does, then annotate with the result and train again, `rounds` times."""
        from senses.jobs import refining, word2vec

        return refining.refine(
            self._resources,
            job,
            name,
            rounds,
            word2vec.TrainingOptions(**options),
            workers,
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

        with self.connection() as connection:
            if file is not None and job is None:
                return information.from_file(connection, name, Path(file), edition)
            if job is not None and file is None:
                return information.from_job(connection, name, job)
        raise InputError("Give either a file or a job.")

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

        datasets = similarity.read_datasets([Path(file) for file in files], pos, encoding)
        return similarity.evaluate(
            lambda *run: self.word_similarities(*run, **options),
            datasets,
            models,
            measures,
            self.progress,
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
            from senses.training import tuning
        except ModuleNotFoundError as error:
            raise SensesError("Tuning needs the `train` extra: pip install '.[train]'") from error
        files = [Path(file) for file in data]
        with folders.replacing(Path(output)) as staging:
            weights = tuning.tune(
                self._resources,
                method,
                data=files,
                encoder=encoder,
                epochs=epochs,
                semcor_share=semcor,
                progress=self.progress,
            )
            staging.write_bytes(weights.content)
        return weights.digest

    def upgrade(self) -> None:
        """Bring the schema up to this release."""
        schema.upgrade(self._database)

    def grant_reader(self, role: str, password: str | None = None) -> None:
        """Let a role run every query and change nothing. The embedded server creates it if need be."""
        from senses.db import access

        with self.connection() as connection:
            access.grant_reader(
                connection, role, password, may_create=bool(self._database.embedded or password)
            )

    def backup(self, file: StrPath) -> None:
        """Write the whole store to one file, while it stays in use."""
        from senses import backup

        self._check()
        backup.backup(self._database, Path(file), self.progress)

    def restore(self, file: StrPath) -> None:
        """Fill an empty store from a backup."""
        from senses import backup

        backup.restore(self._database, Path(file), self.progress)
