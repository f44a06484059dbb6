"""The spaCy component `senses`, which `nlp.add_pipe("senses")` finds by its entry point."""

from collections.abc import Iterable, Iterator
from itertools import batched

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from senses.results import Annotation
from senses.store.facade import Store

SPAN_GROUP = "senses"
_ATTRIBUTES = ("synset", "sense_key", "confidence")  # plain values, so that a Doc can be saved


class SenseTagger:
    """Lists each word or phrase that has a sense in `doc.spans["senses"]`, labelled by its synset.

    The span and each of its tokens get `._.synset`, `._.sense_key` and `._.confidence`.
    """

    def __init__(self, method: str, weights: str | None, database_url: str | None) -> None:
        self._store, self._method, self._weights = Store(database_url), method, weights

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        self._store.ensure_wordnet()
        for batch in batched(docs, batch_size, strict=False):
            texts = [doc.text for doc in batch]
            yield from map(
                _label,
                batch,
                self._store.tag_many(texts, self._method, weights=self._weights),
                strict=False,
            )


def _label(doc: Doc, rows: list[Annotation]) -> Doc:
    spans = []
    for row in rows:
        span = doc.char_span(
            row.start_char, row.end_char, label=row.synset, alignment_mode="expand"
        )
        assert span is not None  # an annotation is never empty
        spans.append(span)
        for holder in (span, *span):
            for name in _ATTRIBUTES:
                holder._.set(name, getattr(row, name))
    doc.spans[SPAN_GROUP] = spans
    return doc


@Language.factory(
    "senses",
    default_config={"method": "contextual", "weights": None, "database_url": None},
    assigns=["doc.spans", *(f"token._.{name}" for name in _ATTRIBUTES)],
)
def make_tagger(
    nlp: Language, name: str, method: str, weights: str | None, database_url: str | None
) -> SenseTagger:
    return SenseTagger(method, weights, database_url)


for _kind in (Token, Span):
    for _name in _ATTRIBUTES:
        if not _kind.has_extension(_name):
            _kind.set_extension(_name, default=None)
