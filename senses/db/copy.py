"""Binary COPY, built from arrays with no Python work a row."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from psycopg import sql

from senses.db.connection import Connection
from senses.db.statements import statements
from senses.runtime.arrays import Array, kernel, offsets_of

_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_TRAILER = b"\xff\xff"
_ELEMENT_TYPES = {np.dtype("i4"): 23, np.dtype("i8"): 20}  # pg_type's ids of int4 and int8


class Runs(NamedTuple):
    """One run of bytes a row: `data[offsets[row]:offsets[row + 1]]`."""

    data: Array
    offsets: Array
    nullable: bool = False  # an empty run is NULL


Column = list[Runs]
"""A field's bytes, in pieces."""


def numbers(values: Array) -> Column:
    """Encode (rows,) or (rows, n) numbers in network byte order."""
    swapped = np.ascontiguousarray(values, values.dtype.newbyteorder(">"))
    width = swapped.itemsize * int(np.prod(values.shape[1:]))
    return [Runs(swapped.reshape(-1).view(np.uint8), np.arange(len(values) + 1) * width)]


def integers(value: int | Array, rows: int) -> Column:
    return numbers(np.broadcast_to(np.asarray(value, np.int32), (rows,)))


def texts(values: Iterable[str]) -> Column:
    return byte_strings(list(map(str.encode, values)))


def byte_strings(values: Sequence[bytes]) -> Column:
    lengths = np.fromiter(map(len, values), np.int64, len(values))
    return [Runs(np.frombuffer(bytearray().join(values), np.uint8), offsets_of(lengths))]


def json_documents(values: Sequence[bytes]) -> Column:
    return numbers(np.ones(len(values), np.uint8)) + byte_strings(values)  # jsonb, version 1


def arrays(values: Array, offsets: Array) -> Column:
    """Encode `values[offsets[row]:offsets[row + 1]]` as an int4[] or int8[]."""
    header = np.tile(
        np.array([1, 0, _ELEMENT_TYPES[values.dtype], 0, 1], "i4"), (len(offsets) - 1, 1)
    )
    header[:, 3] = np.diff(offsets)
    elements = np.empty(len(values), [("size", ">i4"), ("value", values.dtype.newbyteorder(">"))])
    elements["size"], elements["value"] = values.itemsize, values
    return [*numbers(header), Runs(elements.view(np.uint8), offsets * np.int64(elements.itemsize))]


def halfvecs(vectors: Array) -> Column:
    header = np.tile(np.array([vectors.shape[1], 0], np.int16), (len(vectors), 1))
    return numbers(header) + numbers(vectors.astype(np.float16, copy=False))


def bits(flags: Array) -> Column:
    return integers(flags.shape[1], len(flags)) + numbers(np.packbits(flags, axis=1))


def only_where(present: Array, column: Column) -> Column:
    """Spread a column over the rows that are `present`, and make the others NULL."""
    return [Runs(piece.data, piece.offsets[offsets_of(present)], nullable=True) for piece in column]


def copy_columns(connection: Connection, table: str, columns: Mapping[str, Column]) -> None:
    rows = len(next(iter(columns.values()))[0].offsets) - 1
    pieces = numbers(np.full(rows, len(columns), np.int16))
    for column in columns.values():
        lengths = np.sum([np.diff(piece.offsets) for piece in column], axis=0)
        pieces += (
            integers(np.where(column[0].nullable & (lengths == 0), -1, lengths), rows) + column
        )
    bounds = np.sum([piece.offsets - piece.offsets[0] for piece in pieces], axis=0)
    payload = np.empty(bounds[-1], np.uint8)
    for piece in pieces:
        _append(payload, bounds, piece.data, piece.offsets)
    with connection.cursor().copy(_statement(table, columns, "binary")) as copy:
        copy.write(_HEADER)
        copy.write(payload.data)
        copy.write(_TRAILER)


def copy_rows(
    connection: Connection, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    with connection.cursor().copy(_statement(table, columns, "text")) as copy:
        for row in rows:
            copy.write_row(row)


def read_vectors(connection: Connection, query: sql.SQL | sql.Composed) -> tuple[Array, Array]:
    """Run a query for (int4, halfvec) rows, and return both columns as arrays."""
    payload = bytearray()
    with connection.cursor().copy(statements("copy")["read"].format(query=query)) as copy:
        for block in copy:
            payload += block
    body = memoryview(payload)[len(_HEADER) : -len(_TRAILER)]
    dimensions = int.from_bytes(body[14:16])
    layout = [("", "V6"), ("key", ">i4"), ("", "V8"), ("vector", ">f2", (dimensions,))]
    rows = np.frombuffer(body, layout)
    return rows["key"].astype(np.int32), rows["vector"].astype(np.float32)


def _statement(table: str, columns: Iterable[str], format: str) -> sql.Composed:
    return statements("copy")["write"].format(
        table=sql.Identifier("senses", table),
        columns=sql.SQL(", ").join(map(sql.Identifier, columns)),
        format=format,
    )


@kernel
def _append(payload: Array, cursors: Array, data: Array, offsets: Array) -> None:
    for row in range(len(offsets) - 1):
        source = data[offsets[row] : offsets[row + 1]]
        target = payload[cursors[row] : cursors[row] + len(source)]
        for i in range(len(source)):
            target[i] = source[i]
        cursors[row] += len(source)
