"""The part of `Store` that corrects a job's senses."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any

from senses.corrections.results import Correction, Pin, UnsureUse
from senses.db.statements import statements
from senses.errors import InputError
from senses.runtime import folders
from senses.store import arguments
from senses.store.client import Client, StrPath

if TYPE_CHECKING:
    from senses.corrections.overlay import Derived
    from senses.corrections.requests import Request
    from senses.tagging.derived import DerivedTables

_SQL = statements("corrections")


class Corrections(Client):
    def correct(
        self,
        job: str,
        document: str,
        start: int,
        synset: str | None,
        *,
        end: int | None = None,
        force: bool = False,
    ) -> Correction:
        """Give one use of a word a synset or, with None, no sense.

        `start` is any of the word's characters. With `end`, the two give its exact span. The
        synset must be a sense of the word, unless `force` is set.
        """
        request = _request(document, start, synset, end, "")
        return self._apply(job, [request], force)[0]

    def correct_many(
        self, job: str, rows: Iterable[Sequence[Any] | Mapping[str, Any]], *, force: bool = False
    ) -> list[Correction]:
        """Make many corrections, all or none.

        A row is `(document, start, synset)`, or has the keys `document`, `start_char` and `synset`.
        """
        requests = []
        for place, row in enumerate(arguments.listed(rows, "rows")):
            label = f"rows[{place}]"
            fields = row._asdict() if hasattr(row, "_asdict") else row
            if not isinstance(fields, Mapping):
                names, values = ("document", "start_char", "synset"), arguments.listed(row, label)
                fields = dict(zip(names, values, strict=True)) if len(values) == 3 else {}
            if not fields.keys() >= {"document", "start_char", "synset"}:
                raise InputError(f"`{label}` must have a document, a start_char and a synset.")
            given = fields["document"], fields["start_char"], fields["synset"]
            requests.append(_request(*given, fields.get("end_char"), label))
        return self._apply(job, requests, force)

    def pin(self, job: str, word: str, synset: str | None, *, force: bool = False) -> Pin:
        """Give every use of a word in a job, now and later, a synset or, with None, no sense.

        Its inflected forms count too. A capital in `word` must be one in the text.
        """
        return self.pin_many(job, {arguments.text(word, "word"): synset}, force=force)[0]

    def pin_many(
        self,
        job: str,
        pins: Mapping[str, str | None] | Iterable[tuple[str, str | None]],
        *,
        force: bool = False,
    ) -> list[Pin]:
        """Pin many words, all or none, in one pass over the job."""
        from senses.corrections import editing
        from senses.corrections.requests import Request

        pairs = arguments.rows(pins.items() if isinstance(pins, Mapping) else pins, "pins")
        requests = [
            Request(
                None,
                0,
                arguments.optional_text(synset, "synset"),
                word=arguments.text(word, "word"),
            )
            for word, synset in pairs
        ]
        with self.connection() as connection:
            made = editing.apply(
                connection,
                self._lazily_derived(),
                arguments.text(job, "job"),
                requests,
                force=bool(force),
            )
        return [Pin(row.id, job, row.word, row.synset, made.uses[row.id]) for row in made.rows]

    def corrections(
        self, job: str, document: str | None = None, *, lost: bool = False
    ) -> list[Correction]:
        """List a job's corrections and pins, oldest first; or only those whose text is gone."""
        self._value("senses._job_id(%s)", arguments.text(job, "job"))
        document = arguments.optional_text(document, "document")
        return self._rows(Correction, _SQL["listed"], job, document, document, bool(lost))

    def undo(self, job: str, ids: int | Iterable[int]) -> list[Correction]:
        """Take back corrections and pins, and return them. The method's own choices come back."""
        from senses.corrections import editing

        given = ids if isinstance(ids, Iterable) else [ids]
        wanted = [arguments.whole(id, "ids") for id in arguments.listed(given, "ids")]
        with self.connection() as connection:
            return editing.undo(
                connection, self._lazily_derived(), arguments.text(job, "job"), wanted
            )

    def import_corrections(
        self, job: str, file: StrPath, *, encoding: str | None = None, force: bool = False
    ) -> list[Correction]:
        """Read back a CSV export in which the column `synset` was edited, all or nothing.

        It also reads what `export_corrections` wrote.
        """
        from senses.corrections import spreadsheets

        job, path = arguments.text(job, "job"), arguments.path(file, "file")
        with self.connection() as connection:
            requests = spreadsheets.read(connection, job, path, encoding)
        return self._apply(job, requests, force)

    def export_corrections(self, job: str, output: StrPath | IO[bytes]) -> int:
        """Write a job's corrections and pins as CSV, and count them."""
        from senses.corrections import spreadsheets

        rows = self.corrections(job)
        if hasattr(output, "write"):
            output.write(spreadsheets.as_csv(rows))
        else:
            with folders.replacing(arguments.path(output, "output")) as staging:
                staging.write_bytes(spreadsheets.as_csv(rows))
        return len(rows)

    def review(
        self,
        job: str,
        k: int = 20,
        *,
        skip: int = 0,
        per_word: int = 5,
        max_confidence: float = 0.8,
        width: int = 60,
    ) -> list[UnsureUse]:
        """List what is most worth checking: the least sure uses of a job's commonest words."""
        page = (arguments.count(k, "k"), arguments.count(skip, "skip"))
        limits = (
            arguments.count(per_word, "per_word"),
            arguments.number(max_confidence, "max_confidence"),
            min(arguments.count(width, "width"), arguments.LONGEST_CONTEXT),
        )
        query = "SELECT * FROM senses.review(%s, %s, %s, %s, %s, %s)"
        return self._rows(UnsureUse, query, arguments.text(job, "job"), *page, *limits)

    def _lazily_derived(self) -> "Derived":
        """`_derived` would want a second connection from the pool, which may have none left."""

        def tables() -> "DerivedTables":
            from senses.tagging.derived import DerivedTables

            return DerivedTables(self._database.url())

        return functools.cache(tables)

    def _apply(self, job: str, requests: Sequence["Request"], force: bool) -> list[Correction]:
        from senses.corrections import editing

        job = arguments.text(job, "job")
        with self.connection() as connection:
            return editing.apply(
                connection, self._lazily_derived(), job, requests, force=bool(force)
            ).rows


def _request(document: object, start: object, synset: object, end: object, label: str) -> "Request":
    from senses.corrections.requests import Request

    prefix = f"{label}." if label else ""
    return Request(
        arguments.text(document, f"{prefix}document"),
        arguments.count(start, f"{prefix}start"),
        arguments.optional_text(synset, f"{prefix}synset"),
        arguments.optional_count(end, f"{prefix}end"),
        label=label,
    )
