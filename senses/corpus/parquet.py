"""Rows of Parquet files."""

from collections.abc import Iterator
from typing import IO, Any

from senses.corpus.records import Broken, Record
from senses.corpus.sources import check_expansion, reading_as, size_of

_UNREPRESENTABLE = (ValueError, OverflowError)


def read(content: IO[bytes]) -> Iterator[Record]:
    from pyarrow import parquet

    packed, size = size_of(content), 0
    with reading_as("Parquet"):
        for batch in parquet.ParquetFile(content, buffer_size=1 << 20).iter_batches(256):
            check_expansion(size := size + batch.nbytes, packed)
            try:
                rows = batch.to_pylist()
            except _UNREPRESENTABLE:
                rows = [_row(batch, number) for number in range(len(batch))]
            yield from ((None, row) for row in rows)


def _row(batch: Any, number: int) -> dict[str, Any] | Broken:
    row: dict[str, Any] = {}
    cause = None
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            row[name] = _value(column[number])
        except _UNREPRESENTABLE as error:
            cause = f"its field {name} can't be read: {error}"
    return Broken(cause, row) if cause else row


def _value(scalar: Any) -> Any:
    """Python's times lack nanoseconds and years past 9999, so such values become strings."""
    import pyarrow

    try:
        return scalar.as_py()
    except _UNREPRESENTABLE:
        if isinstance(scalar, pyarrow.StructScalar):
            return {name: _value(field) for name, field in scalar.items()}
        if isinstance(scalar, pyarrow.ListScalar):
            return [_value(item) for item in scalar.values]
        return scalar.cast(pyarrow.string()).as_py()
