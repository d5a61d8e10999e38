"""Params by their dotted keys, such as `detector.steps`, as DVC writes them."""

import json
from collections.abc import Mapping
from typing import Any

from .sections import Params, Section

Values = dict[str, Any]
SECTIONS = [name for name, field in Params.model_fields.items() if isinstance(field.default, Section)]


def has_sections(document: Any) -> bool:
    return isinstance(document, dict) and all(isinstance(document.get(name) or {}, dict) for name in SECTIONS)


def by_key(document: Mapping[str, Any]) -> Values:
    values = {name: value for name, value in document.items() if name not in SECTIONS}
    return values | {f"{name}.{key}": value for name in SECTIONS for key, value in (document.get(name) or {}).items()}


def by_section(values: Values) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (document.setdefault(section, {}) if section else document)[name] = value
    return document


def comment_on(key: str) -> str:
    section, _, name = key.rpartition(".")
    model: Any = Params.model_fields[section].annotation if section else Params
    return str(model.model_fields[name].description)


DEFAULTS = by_key(Params().model_dump(mode="json"))


def spelt(value: Any) -> str:
    """As params.yaml would have it, on one line."""
    return json.dumps(value).replace('"', "")
