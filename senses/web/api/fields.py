"""What requests may hold. Nothing here names a file, an SQL query or weights."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from senses.errors import InputError
from senses.store.arguments import LONGEST_CONTEXT
from senses.store.facade import Store
from senses.web.settings import LARGEST_BATCH, LARGEST_BODY, LARGEST_SEARCH_BATCH, MOST_ROWS

_DEEPEST_FILTER = 100
Item = TypeVar("Item")
Batch = Annotated[list[Item], Field(max_length=LARGEST_BATCH)]
SearchBatch = Annotated[list[Item], Field(max_length=LARGEST_SEARCH_BATCH)]

Text = Annotated[
    str, Field(max_length=LARGEST_BODY, examples=["She sat on the bank of the river."])
]
Phrase = Annotated[str, Field(max_length=LONGEST_CONTEXT, examples=["a bird in the water"])]
Word = Annotated[str, Field(max_length=1000, examples=["bank"])]
SynsetName = Annotated[str, Field(max_length=1000, examples=["dog.n.01"])]
JobName = Annotated[str, Field(max_length=1000, examples=["examples"])]
DocumentName = Annotated[str, Field(max_length=LONGEST_CONTEXT, examples=["river.txt"])]
Name = Annotated[str, Field(max_length=1000)]
Language = Annotated[
    str | None, Field(max_length=100, description="A loaded language, such as ita, for the words.")
]
Rows = Annotated[int, Field(ge=0, le=MOST_ROWS, description="How many rows.")]
Place = Annotated[int, Field(ge=0, le=2_000_000_000)]
Confidence = Annotated[float, Field(ge=0, le=1)]
Pos = Literal["n", "v", "a", "s", "r"]


class Body(BaseModel):
    """A misspelt field is refused, rather than passed over."""

    model_config = ConfigDict(extra="forbid", strict=True)


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


def shallow[Item](value: Item, levels: int = _DEEPEST_FILTER) -> Item:
    """Refuse a filter that is nested too deeply to be written as JSON again."""
    if isinstance(value, dict | list):
        if not levels:
            raise InputError(f"`metadata` has at most {_DEEPEST_FILTER} levels.")
        for part in value.values() if isinstance(value, dict) else value:
            shallow(part, levels - 1)
    return value


async def _filter(
    metadata: Annotated[
        str | None,
        Query(
            description="A JSON object that a document's metadata must contain.", examples=["{}"]
        ),
    ] = None,
) -> dict[str, Any] | None:
    if metadata is None:
        return None
    with suppress(ValueError, ArithmeticError, RecursionError):
        if isinstance(parsed := json.loads(metadata, parse_float=Decimal), dict):
            return shallow(parsed)
    raise InputError('`metadata` must be a JSON object, such as {"year": 2020}.')


TheStore = Annotated[Store, Depends(_store)]
Filter = Annotated[dict[str, Any] | None, Depends(_filter)]
