"""JSON: a record a line, an array of records, or records that are spread over lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from senses.corpus.decoding import MARK, UNDECODABLE, Text
from senses.corpus.documents import UnreadableError
from senses.corpus.records import Broken, Record

_DECODER = json.JSONDecoder(strict=False)
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NEXT_VALUE = re.compile(r"\S")


def read(text: Text) -> Iterator[Record]:
    return _values(text.whole()) if _spans_lines(text.opening.lstrip()) else _lines(text.lines())


def _spans_lines(opening: str) -> bool:
    """Tell a value that goes on below from JSON Lines, whose first line may be broken."""
    if re.match(r"\[\s*(\{|\]|$)", opening):
        return True
    first, *others = opening.splitlines()[:3] or [""]
    try:
        json.loads(first, strict=False)
    except (ValueError, RecursionError) as error:
        is_unfinished = getattr(error, "pos", 0) >= len(first.rstrip())
        is_next_whole = bool(others and re.fullmatch(r"\{.*\}\s*", others[0]))
        opens_array = first.rstrip().endswith("[")
        return bool(first) and is_unfinished and (opens_array or not is_next_whole)
    return False


def _lines(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            value = _DECODER.decode(line)
            if MARK in line:
                yield number, Broken(UNDECODABLE, value if isinstance(value, dict) else {})
            else:
                yield number, _object(_mended(value) if _ESCAPED_SURROGATE.search(line) else value)
        except (ValueError, RecursionError) as error:
            yield number, _cause(error)


def _values(text: str) -> Iterator[Record]:
    end, has_surrogates = 0, _ESCAPED_SURROGATE.search(text)
    while start := _NEXT_VALUE.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
            value = _mended(value) if has_surrogates else value
        except (ValueError, RecursionError) as error:
            raise UnreadableError(_cause(error), getattr(error, "lineno", None)) from error
        for item in value if isinstance(value, list) else [value]:
            yield None, _object(item)


def _cause(error: Exception) -> str:
    return f"isn't JSON: {getattr(error, 'msg', error)}"


def _object(value: object) -> dict[str, Any] | str:
    return value if isinstance(value, dict) else "is no JSON object"


def _mended(value: Any) -> Any:
    """Replace half of a surrogate pair, which is left where a text was cut within an emoji."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_mended(key): _mended(item) for key, item in value.items()}
    return [_mended(item) for item in value] if isinstance(value, list) else value
