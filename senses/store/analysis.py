"""Collocates, trends and their plots, and the metadata that they group documents by."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from senses import results
from senses.db.statements import statements
from senses.errors import InputError
from senses.store.arguments import (
    count,
    listed,
    number,
    optional_count,
    optional_text,
    path,
    text,
    texts,
)
from senses.store.client import Client, StrPath
from senses.store.job_queries import metadata_filter

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from senses.corpus.catalogues import Given
    from senses.jobs.catalogues import MetadataSummary

_SQL = statements("job_queries")


def _grouping(step: float | None, period: str | None) -> tuple[float | None, str | None]:
    return None if step is None else number(step, "step"), optional_text(period, "period")


def _choosing(
    min_confidence: float, metadata: Mapping[str, Any] | None
) -> tuple[float, str | None]:
    return number(min_confidence, "min_confidence"), metadata_filter(metadata)


class Analysis(Client):
    def collocates(
        self,
        synset: str,
        job: str,
        k: int | None = None,
        *,
        below: bool = False,
        measure: str = "log_dice",
        min_count: int = 1,
        pos: str | None = None,
        under: str | None = None,
        min_confidence: float = 0,
        metadata: Mapping[str, Any] | None = None,
    ) -> list[results.Collocate]:
        """List the synsets that share sentences with a synset, the strongest first.

        The `measure` is log_dice, log_likelihood or count. `pos` and `under` narrow the collocates.

        >>> store.collocates("terrier.n.01", "examples")[0].log_dice
        14.0
        """
        names = (text(synset, "synset"), text(job, "job"), optional_count(k, "k"), bool(below))
        ranking = (text(measure, "measure"), count(min_count, "min_count"))
        kinds = (optional_text(pos, "pos"), optional_text(under, "under"))
        given = (*names, *ranking, *kinds, *_choosing(min_confidence, metadata))
        return self._rows(results.Collocate, _SQL["collocates"], *given)

    def trend(
        self,
        synset: str,
        job: str,
        by: str,
        *,
        below: bool = True,
        step: float | None = None,
        period: str | None = None,
        min_confidence: float = 0,
        metadata: Mapping[str, Any] | None = None,
        clustered: bool = True,
    ) -> list[results.TrendPoint]:
        """Give the rate of a synset, with what lies below it, for each value of the field `by`.

        `step=10` groups years by decade, and a `period` of year, month or day groups dates.

        >>> {row.value: row.count for row in store.trend("dog.n.01", "examples", "document")}["river.txt"]
        1
        """
        names = (text(synset, "synset"), text(job, "job"), text(by, "by"), bool(below))
        given = (*names, *_grouping(step, period), *_choosing(min_confidence, metadata))
        return self._rows(results.TrendPoint, _SQL["trend"], *given, bool(clustered))

    def sense_shares(
        self,
        word: str,
        job: str,
        by: str,
        *,
        pos: str | None = None,
        step: float | None = None,
        period: str | None = None,
        min_confidence: float = 0,
        metadata: Mapping[str, Any] | None = None,
        clustered: bool = True,
    ) -> list[results.SenseShare]:
        """Divide a word's uses among its senses, for each value of the field `by`."""
        names = (text(word, "word"), text(job, "job"), text(by, "by"), optional_text(pos, "pos"))
        given = (*names, *_grouping(step, period), *_choosing(min_confidence, metadata))
        return self._rows(results.SenseShare, _SQL["sense_shares"], *given, bool(clustered))

    def plot(
        self,
        rows: Iterable[Any],
        file: StrPath | None = None,
        *,
        title: str | None = None,
        by: str | None = None,
        sides: Iterable[str] = ("A", "B"),
        measure: str = "log_dice",
    ) -> "Figure":
        """Draw the rows of `trend`, `sense_shares`, `compare` or `collocates`, as SVG, PNG or PDF.

        `by` names a trend's axis, `sides` name what is compared, and `measure` is the collocates'.
        The result is a Matplotlib figure, which you may change and save again.
        """
        from senses.plots.figures import draw

        if len(names := texts(sides, "sides")) != 2:
            raise InputError("`sides` must be two names.")
        return draw(
            listed(rows, "rows"),
            None if file is None else path(file, "file"),
            title=optional_text(title, "title"),
            by=optional_text(by, "by"),
            sides=names,
            measure=text(measure, "measure"),
        )

    def set_metadata(
        self,
        job: str,
        table: "Given",
        *,
        key: str | None = None,
        replace: bool = False,
        encoding: str | None = None,
    ) -> "MetadataSummary":
        """Give documents metadata, which lasts over later runs of the job.

        The table is a file, rows whose column `key` names the documents, or a mapping such as
        `{"emma.txt": {"year": 1815}}`. With `replace`, what earlier tables gave is taken back.
        """
        from senses.corpus.catalogues import read
        from senses.jobs.catalogues import merge

        self._value("senses._job_id(%s)", text(job, "job"))
        catalogue = read(table, key=optional_text(key, "key"), encoding=encoding)
        return merge(self._database.url(), job, catalogue, replace=bool(replace))

    def metadata_fields(self, job: str) -> list[results.MetadataField]:
        """List the fields of a job's metadata."""
        query = "SELECT * FROM senses.metadata_fields(%s)"
        return self._rows(results.MetadataField, query, text(job, "job"))
