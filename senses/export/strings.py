"""Whole columns of strings, as Arrow arrays, so that an export does no Python work a row."""

from collections.abc import Callable
from typing import IO, Any

import numpy as np
import pyarrow
from pyarrow import compute

from senses.corpus import formulas
from senses.wsd.inventory import Inventory

_TEXT = pyarrow.large_string()  # one huge document's lines can pass 2 GB


def joined(*columns: Any) -> Any:
    """Concatenate strings, and arrays of strings or of integers, row by row."""
    return compute.binary_join_element_wise(*(_as_text(column) for column in (*columns, "")))


def _as_text(column: Any) -> Any:
    return pyarrow.scalar(column, _TEXT) if isinstance(column, str) else compute.cast(column, _TEXT)


def mapped(column: Any, function: Callable[[Any], str]) -> Any:
    """Apply a function once to each distinct value."""
    encoded = compute.dictionary_encode(column)
    if isinstance(encoded, pyarrow.ChunkedArray):
        encoded = encoded.combine_chunks()
    values = list(map(function, encoded.dictionary.to_pylist()))
    return pyarrow.array(values, _TEXT).take(encoded.indices)


def write(strings: Any, output: IO[bytes]) -> None:
    """Write the result of `joined`, end to end."""
    _, offsets, data = strings.buffers()
    if len(strings):
        output.write(memoryview(data)[: np.frombuffer(offsets, np.int64)[len(strings)]])


def json_escaped(strings: Any) -> Any:
    """Escape what can't stand between the quotes of a JSON string."""
    escaped = compute.replace_substring(
        compute.replace_substring(strings, "\\", "\\\\"), '"', '\\"'
    )
    data = np.frombuffer(escaped.buffers()[2] or b"", np.uint8)
    for code in np.unique(data[data < 0x20]).tolist():
        escaped = compute.replace_substring(escaped, chr(code), f"\\u{code:04x}")
    return escaped


def spreadsheet_safe(strings: Any) -> Any:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula."""
    return compute.replace_substring_regex(strings, formulas.RISKY, formulas.GUARDED)


def sense_table(inventory: Inventory) -> dict[str, Any]:
    """Return the lemma, pos, synset and sense_key of every sense."""
    keys, names = (
        pyarrow.array(column.tolist()).cast(pyarrow.string())
        for column in (inventory.keys, inventory.synset_names)
    )
    classes = compute.list_element(compute.split_pattern(names, ".", max_splits=2, reverse=True), 1)
    lemmas = compute.list_element(compute.split_pattern(keys, "%", max_splits=1, reverse=True), 0)
    return {
        "lemma": lemmas,
        "pos": classes.take(inventory.synsets),
        "synset": names.take(inventory.synsets),
        "sense_key": keys,
    }
