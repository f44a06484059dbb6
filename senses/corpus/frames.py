"""The rows of a pandas data frame, as documents. pandas itself is never imported."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from senses.corpus import records
from senses.corpus.documents import Document, Failure, ReadOptions
from senses.errors import InputError

_ROWS_AT_ONCE = 10_000


def is_frame(corpus: object) -> bool:
    return hasattr(corpus, "convert_dtypes") and getattr(corpus, "ndim", None) == 2


def read(frame: Any, options: ReadOptions) -> Iterator[Document | Failure]:
    """Find the text and the id as in a file's table."""
    return records.to_documents(rows(frame), records.FRAME, options)


def rows(frame: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """Number the rows. A missing cell is None, and an index that has a name counts as a column."""
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    headings = [str(heading) for heading in frame.columns]
    if repeated := {heading for heading in headings if headings.count(heading) > 1}:
        raise InputError(f"The data frame has several columns called {min(repeated)!r}.")
    # A column of whole numbers turns to floats if one is missing, and the id 7 would become "7.0".
    return _rows(frame.convert_dtypes(), headings)


def size(frame: Any) -> int:
    """Estimate the bytes of text."""
    return int(frame.memory_usage(index=False, deep=True).sum())


def _rows(frame: Any, headings: list[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE]
        cells = part.astype(object).where(part.notna(), None).to_numpy().tolist()
        for number, row in enumerate(cells, start + 1):
            # The reader takes a nested text out of its dictionary, which is the caller's.
            copied = (deepcopy(cell) if isinstance(cell, dict | list) else cell for cell in row)
            yield number, dict(zip(headings, copied, strict=True))
