"""The part of `Store` that reads a screenful at a time, however large the job or the document."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from senses.db.statements import statements
from senses.errors import NotFoundError
from senses.results import Annotation
from senses.store.arguments import count, optional_count, optional_text, text, texts
from senses.store.client import Client

_SQL = statements("browsing")
_LAST_CHARACTER = 2**31 - 1


class Synset(NamedTuple):
    name: str
    pos: str
    lemmas: list[str]
    definition: str
    examples: list[str]
    lexname: str


class Relation(NamedTuple):
    relation: str
    target: str


class SenseCount(NamedTuple):
    synset: str
    count: int  # type: ignore[assignment]


class DocumentSummary(NamedTuple):
    name: str
    words: int
    annotations: int
    metadata: dict[str, Any]
    opening: str  # its first 200 characters, on one line


class Stretch(NamedTuple):
    """Some characters of a document, with the annotations that lie wholly within them."""

    job: str
    document: str
    metadata: dict[str, Any]
    words: int  # of the whole document, as `length` is
    length: int
    start_char: int
    text: str
    annotations: list[Annotation]


class Browsing(Client):
    def _named(self, statement: str, **parameters: Any) -> list[Any]:
        self._check()
        return self._database.fetch(_SQL[statement], parameters)

    def synsets(self, synsets: Iterable[str]) -> list[Synset]:
        """Give the words and the gloss of each of some synsets.

        >>> store.synsets(["dog.n.01"])[0].lemmas
        ['dog', 'domestic_dog', 'Canis_familiaris']
        """
        return self._rows(Synset, _SQL["synsets"], texts(synsets, "synsets"))

    def relations(self, synset: str) -> list[Relation]:
        """List the synsets that WordNet links a synset to, such as its parts and its opposites."""
        return self._rows(Relation, _SQL["relations"], text(synset, "synset"))

    def documents(
        self, job: str, *, k: int | None = 100, after: str | None = None
    ) -> list[DocumentSummary]:
        """List a job's documents by name. The next page is that `after` this one's last name.

        >>> [row.name for row in store.documents("examples", after="money.txt")]
        ['music.txt', 'river.txt']
        """
        page = {"k": optional_count(k, "k"), "after": optional_text(after, "after")}
        rows = self._named("documents", job=text(job, "job"), first=after or "", **page)
        return list(map(DocumentSummary._make, rows))

    def stretch(self, job: str, document: str, start: int = 0, end: int | None = None) -> Stretch:
        """Read a part of a document, in a time that doesn't depend on the document's length.

        >>> store.stretch("examples", "river.txt", 8, 15).annotations[0].synset
        'car.n.01'
        """
        start = count(start, "start")
        end = _LAST_CHARACTER if end is None else count(end, "end", start)
        names = {"job": text(job, "job"), "document": text(document, "document")}
        if not (rows := self._named("stretch", start=start, end=end, **names)):
            raise NotFoundError(f"The job {job!r} has no document {document!r}.")
        metadata, words, length, content, found = rows[0]
        annotations = list(map(_annotation, found))
        return Stretch(job, document, metadata, words, length, start, content, annotations)

    def sense_counts(
        self,
        job: str,
        synsets: Iterable[str] | None = None,
        *,
        k: int | None = 20,
        pos: str | None = None,
    ) -> list[SenseCount]:
        """Count a job's uses of some synsets or, by default, of its `k` commonest.

        >>> store.sense_counts("examples", ["terrier.n.01"])
        [SenseCount(synset='terrier.n.01', count=1)]
        """
        job = text(job, "job")
        if synsets is not None:
            return self._rows(SenseCount, _SQL["counts_of"], job, texts(synsets, "synsets"))
        among = {"k": optional_count(k, "k"), "pos": optional_text(pos, "pos")}
        return list(map(SenseCount._make, self._named("sense_counts", job=job, **among)))


def _annotation(row: Mapping[str, Any]) -> Annotation:
    """JSON writes a confidence of 1.0 as a whole number."""
    confidence = None if row["confidence"] is None else float(row["confidence"])
    return Annotation(**row)._replace(confidence=confidence)
