"""The part of `Store` that runs, imports, exports and removes jobs."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

from senses.corpus.documents import Document, ReadOptions
from senses.db.statements import statements
from senses.errors import InputError
from senses.runtime import folders
from senses.store import arguments
from senses.store.client import StrPath
from senses.store.loading import Loading
from senses.store.tagging import MethodOptions

if TYPE_CHECKING:
    from senses.corpus.catalogues import Given
    from senses.jobs.annotating import JobSummary
    from senses.wsd.custom import CustomMethod

log = logging.getLogger(__name__)


class JobTasks(Loading):
    def annotate(
        self,
        corpus: StrPath | Iterable[StrPath] | Iterable[Document] | None = None,
        method: "str | CustomMethod | None" = None,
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
        reannotate: bool = False,
        metadata: "Given | None" = None,
        **options: Unpack[MethodOptions],
    ) -> "JobSummary":
        """Annotate files, `Document`s or the rows of a query. Run again, it does what is left.

        The default method is `contextual`. With `reannotate`, a `job` is redone from its stored
        text with today's weights, by its own method unless one is given. `metadata` is a table
        that `set_metadata` takes. With only a `job`, the documents that hold a lexicon's new words
        are redone.

        >>> store.annotate([Document("note", "The dogs barked.")], "fast", job="notes").annotations
        2
        """
        from senses.corpus.catalogues import read
        from senses.jobs import catalogues, corpora, editing, reannotating
        from senses.jobs.run import run_job
        from senses.tagging.annotator import Recipe

        reading = ReadOptions(format, encoding, text_field, id_field)
        running: dict[str, Any] = {
            "workers": arguments.optional_count(workers, "workers", 1),
            "scheduler": scheduler,
            "progress": self.progress,
        }
        job = arguments.optional_text(job, "job")
        has_input = corpus is not None or query is not None or prune or any(reading)
        if reannotate:
            if metadata is not None:
                raise InputError("Give this job's metadata with `senses metadata JOB TABLE`.")
            if job is None or has_input:
                raise InputError(
                    "--reannotate redoes a job's stored text. It needs --job, and takes no "
                    "corpus, query or option for reading one."
                )
            self._check()
            return reannotating.reannotate(self._database.url(), job, method, options, **running)
        if job is not None and not has_input and metadata is None and self._has_lexicons():
            log.info("With no corpus, only documents that hold a lexicon's new words are redone.")
            return editing.meet_new_words(self._database.url(), job, method, options, **running)
        recipe = Recipe.of("contextual" if method is None else method, **options)
        if (corpus is None) == (query is None):
            raise InputError("Give either a corpus (--corpus) or a query (--query).")
        source = (
            corpora.from_query(self._database.url(), query, reading)
            if query
            else corpora.from_any(corpus, reading)
        )
        table = None if metadata is None else read(metadata)
        self.ensure_wordnet()
        source = catalogues.without_tables(self._database.url(), source, job, table)
        summary = run_job(self._database.url(), source, recipe, job=job, prune=prune, **running)
        if table:
            catalogues.merge(self._database.url(), summary.job, table)
        return summary

    def _has_lexicons(self) -> bool:
        return bool(self._value("EXISTS (SELECT FROM senses.lexicons())"))

    def add_documents(
        self,
        job: str,
        documents: Iterable[Document],
        method: "str | CustomMethod | None" = None,
        *,
        workers: int | None = None,
        **options: Unpack[MethodOptions],
    ) -> "JobSummary":
        """Add documents to a job, each in place of any that has its name.

        The job's own method is used. A job that doesn't exist is made, by `method`. The time that
        this takes doesn't grow with the job, and calls from several threads take turns.

        >>> store.add_documents("memos", [Document("a", "The dogs barked.")], "fast").added
        1
        >>> store.delete_documents("memos", ["a", "absent"])
        1
        """
        from senses.jobs import editing

        given = [documents] if isinstance(documents, Document) else documents
        listed = arguments.listed(given, "documents")
        if not all(
            isinstance(d, Document) and isinstance(d.name, str) and isinstance(d.text, str)
            for d in listed
        ):
            raise InputError("`documents` must be `senses.Document`s whose name and text are text.")
        job, workers = arguments.text(job, "job"), arguments.optional_count(workers, "workers", 1)
        arguments.known(options, MethodOptions.__annotations__)
        self.ensure_wordnet()
        url = self._database.url()
        return editing.add_documents(url, job, listed, method, options, workers=workers)

    def delete_documents(self, job: str, names: str | Iterable[str]) -> int:
        """Delete a job's documents by name, and count those that it had."""
        from senses.jobs import editing

        listed = {names} if isinstance(names, str) else set(arguments.texts(names, "names"))
        self._check()
        return editing.delete_documents(self._database.url(), arguments.text(job, "job"), listed)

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
            self._derived, Path(file), keys=key_file, edition=edition, encoding=encoding
        )
        return run_job(self._database.url(), corpus, None, job=job, progress=self.progress)

    def export(
        self,
        job: str,
        format: str,
        output: StrPath | IO[bytes],
        *,
        metadata: bool | str | Iterable[str] = False,
        lexname: bool = False,
        context: int = 0,
    ) -> int:
        """Write a job as jsonl, csv, parquet, conllu or mssa, and count its annotations.

        Rows may carry their document's `metadata`, whole or some fields of it, their synset's
        lexicographer file, and `context` characters on each side.
        """
        from senses.export.formats import export

        self._value("senses._job_id(%s)", job)
        if not isinstance(metadata, bool):
            named = [metadata] if isinstance(metadata, str) else metadata
            metadata = arguments.texts(named, "metadata")
        extras: dict[str, Any] = {"metadata": metadata, "lexname": bool(lexname)}
        extras["context"] = arguments.count(context, "context")
        if not isinstance(output, str | Path):
            return export(self._derived, job, format, output, **extras)
        with folders.replacing(Path(output)) as staging, staging.open("wb") as stream:
            return export(self._derived, job, format, stream, **extras)

    def remove_job(self, job: str) -> None:
        """Remove a job, and free its space. If it follows a table, it is unfollowed first."""
        from senses.jobs import ledger

        job = arguments.text(job, "job")
        if self._column(statements("jobs")["is_followed"], job):
            from senses.following import records

            records.unfollow(self._database.url(), job)
        ledger.remove(self._database.url(), job)
