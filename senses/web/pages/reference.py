"""The API's reference, drawn from its OpenAPI description."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import orjson
from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from senses.web import settings
from senses.web.pages.views import view

router = APIRouter()
Schema = Mapping[str, Any]


@router.get("/docs")
def docs(request: Request) -> HTMLResponse:
    description = request.app.openapi()
    schemas = description["components"]["schemas"]
    topics = defaultdict(list)
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            answer = _json_schema(operation["responses"]["200"])
            topics[operation["tags"][0]].append(
                {
                    "method": method.upper(),
                    "path": path,
                    "description": operation["description"],
                    "fields": _fields(operation, schemas),
                    "answer": _kind(answer, schemas),
                }
            )
    rate = request.app.state.settings.rate
    return view(
        request,
        "reference.html",
        topics=topics,
        limits=settings,
        rate=rate,
        origin=request.base_url,
    )


def _json_schema(part: Schema) -> Schema:
    schema: Schema = part["content"]["application/json"]["schema"]
    return schema


def _resolved(schema: Schema, schemas: Schema) -> Schema:
    return schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _fields(operation: Schema, schemas: Schema) -> list[dict[str, Any]]:
    found = [(p["name"], p["schema"], p["required"]) for p in operation.get("parameters", ())]
    if "requestBody" in operation:
        body = _resolved(_json_schema(operation["requestBody"]), schemas)
        found += [
            (name, field, name in body["required"]) for name, field in body["properties"].items()
        ]
    return [
        {
            "name": name,
            "kind": _kind(schema, schemas),
            "is_required": is_required,
            "default": orjson.dumps(schema["default"]).decode() if "default" in schema else "",
            "description": schema.get("description", "").replace("`", ""),
        }
        for name, schema, is_required in found
    ]


def _kind(schema: Schema, schemas: Schema) -> str:
    """Sketch a type, as in `[{synset, score}]`."""
    schema = _resolved(schema, schemas)
    if "anyOf" in schema:
        return " or ".join(_kind(option, schemas) for option in schema["anyOf"])
    if "enum" in schema:
        return " | ".join(schema["enum"])
    if "items" in schema:
        return f"[{_kind(schema['items'], schemas)}]"
    if "properties" in schema:
        return f"{{{', '.join(schema['properties'])}}}"
    return str(schema["type"])
