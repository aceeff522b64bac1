"""The OpenAPI description as a page. Swagger UI would need scripts and inline styles; this needs neither."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from ..app import api

Json = dict[str, Any]


def _type(schema: Json) -> str:
    """A schema in a few words of HTML, with links to the named shapes."""
    if "$ref" in schema:
        return format_html('<a href="#shape-{0}">{0}</a>', schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return mark_safe(" | ".join(map(_type, schema["anyOf"])))
    if "enum" in schema or "const" in schema:
        return format_html("{}", " | ".join(f'"{it}"' for it in schema.get("enum") or [schema["const"]]))
    if "items" in schema:
        return format_html("[{}]", _type(schema["items"]))
    if "additionalProperties" in schema:
        return format_html("{{name: {}}}", _type(schema["additionalProperties"]))
    return format_html("{}", schema.get("format", schema["type"]))


def _field(name: str, schema: Json, required: bool, place: str = "") -> Json:
    about = schema.get("description", "")
    return {"name": name, "type": _type(schema), "required": required, "place": place, "about": about}


def _fields(shape: Json, place: str = "") -> list[Json]:
    required = shape.get("required", ())
    return [_field(name, schema, name in required, place) for name, schema in shape["properties"].items()]


def _calls(paths: Json) -> Iterator[Json]:
    for path, methods in paths.items():
        for method, call in methods.items():
            inputs = [
                _field(it["name"], it["schema"], it["required"], it["in"])
                for it in call["parameters"]
                if it["in"] != "path"
            ]
            for body in call.get("requestBody", {}).get("content", {}).values():
                inputs += _fields(body["schema"], "multipart")
            answers = {status: it["content"]["application/json"] for status, it in call["responses"].items()}
            yield call | {
                "method": method.upper(),
                "path": path,
                "is_public": {} in call["security"],
                "inputs": inputs,
                "answers": [(status, _type(it["schema"])) for status, it in answers.items() if status < 400],
                "refusals": [status for status in answers if status >= 400],
            }


@require_safe
def docs_page(request: HttpRequest) -> HttpResponse:
    schema = api.get_openapi_schema()
    context = {
        "description": schema["info"]["description"],
        "calls": list(_calls(schema["paths"])),
        "shapes": [(name, _fields(shape)) for name, shape in sorted(schema["components"]["schemas"].items())],
        "site_url": settings.SITE_URL,
    }
    return render(request, "api/docs.html", context)
