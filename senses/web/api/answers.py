"""Writing `Store`'s rows as JSON, and describing them for OpenAPI."""

import functools
import json
import operator
import types
import typing
from decimal import Decimal
from typing import Any

import orjson
from pydantic import BaseModel, create_model
from starlette.responses import Response


class Json(Response):
    """A route returns this itself, which spares FastAPI's slow checking and copying of each row."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, _plain, orjson.OPT_SERIALIZE_NUMPY)


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    fields = value._asdict()
    if "metadata" in fields:  # users' numbers may be too long for orjson
        fields["metadata"] = orjson.Fragment(json.dumps(fields["metadata"]))
    return fields


class Problem(BaseModel):
    error: str


@functools.cache
def shape(kind: Any) -> Any:
    """Give the type of what `Json` writes. To Pydantic, a named tuple would be an array."""
    if hasattr(kind, "_fields") or typing.is_typeddict(kind):
        hints = typing.get_type_hints(kind)
        fields: dict[str, Any] = {name: (shape(hint), ...) for name, hint in hints.items()}
        return create_model(kind.__name__, **fields)
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is list:
        return types.GenericAlias(list, shape(parts[0]))
    if origin in (types.UnionType, typing.Union):
        return functools.reduce(operator.or_, map(shape, parts))
    return kind
