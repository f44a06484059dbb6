"""What the tests of the readers share."""

from senses import Document
from senses.corpus.documents import Failure, ReadOptions
from senses.corpus.files import Files
from senses.corpus.markup import plain_text

TEXT = "The café’s dog barked."


def read(*paths, **options):
    items = list(Files(paths, ReadOptions(**options)))
    found = [
        (d.name, plain_text(d.text, d.markup), dict(d.metadata or {}))
        for d in items
        if isinstance(d, Document)
    ]
    return found, [item for item in items if isinstance(item, Failure)]
