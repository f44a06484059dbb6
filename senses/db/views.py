"""The public views as SQLAlchemy tables, for queries of your own.

>>> from sqlalchemy import select
>>> with store.engine().connect() as connection:
...     connection.scalar(select(synsets.c.wordnet_offset).where(synsets.c.name == "dog.n.01"))
2084071
"""

from typing import Any

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import BigInteger, Boolean, Column, DateTime, Double, Integer, MetaData, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from senses import results

metadata = MetaData(schema="senses")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(
        ["wordnet_offset", "depth", "rank", "tag_count", "dimensions", "indexed_words"], Integer
    ),
    **dict.fromkeys(
        ["sentence", "token_index", "start_char", "end_char", "synsets", "word_senses"], Integer
    ),
    **dict.fromkeys(["documents", "words", "annotations", "failures", "count", "line"], BigInteger),
    **dict.fromkeys(["examples", "lemmas", "corpus"], ARRAY(Text)),
    **dict.fromkeys(["metadata", "settings"], JSONB),
    **dict.fromkeys(["created_at", "finished_at"], DateTime(timezone=True)),
    **dict.fromkeys(["confidence", "content"], Double),
    "instance": Boolean,
    "embedding": HALFVEC(384),
}


def _view(name: str, columns: str | tuple[str, ...]) -> Table:
    """Declare a view. Where `Store` returns its rows, their fields give the columns."""
    names = columns.split() if isinstance(columns, str) else columns
    return Table(name, metadata, *(Column(column, _TYPES.get(column, Text)) for column in names))


_ANNOTATION = ("job", "document", *(f for f in results.Annotation._fields if f != "definition"))

synsets = _view("synsets", "name pos wordnet_offset definition examples lemmas lexname depth")
word_senses = _view("word_senses", "lemma pos synset sense_key rank tag_count spelling")
word_forms = _view("word_forms", "form lemma pos")
hypernyms = _view("hypernyms", "synset hypernym instance")
relations = _view("relations", "synset relation target lemma target_lemma")
information_contents = _view("information_contents", "source synset content")
synset_vectors = _view("synset_vectors", "synset embedding")
word_vectors = _view("word_vectors", "word embedding rank")
models = _view("models", results.VectorModel._fields)
jobs = _view("jobs", results.Job._fields)
failures = _view("failures", results.JobFailure._fields)
documents = _view("documents", "job name text metadata words annotations file")
document_vectors = _view("document_vectors", "job document embedding")
annotations = _view("annotations", _ANNOTATION)
occurrences = _view("occurrences", _ANNOTATION)
sense_counts = _view("sense_counts", "job synset count")
