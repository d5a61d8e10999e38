"""YAML files that people edit, checked against a typed model. An unknown key is an error."""

import difflib
import io
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from ..errors import BagsightError, bullets
from .sections import PARAMS_FORMAT, UNTOLD_TAGS, Section

Document = TypeVar("Document", bound=Section)


def read_yaml(path: Path) -> Any:
    """YAML 1.2 with its comments kept. DVC reads 1.2 as well, so `1e-3` is a number to both."""
    try:
        return parse_yaml(path.read_bytes())
    except OSError as error:
        raise BagsightError(f"{path} cannot be opened: {error.strerror}.") from error
    except YAMLError as error:
        raise BagsightError(f"{path} is not valid YAML: {error}") from error


def yaml_text(document: Any) -> str:
    """With the document's comments, in the style of the files that bagsight writes."""
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yaml.dump(document, text)
    return text.getvalue()


def parse_yaml(text: str | bytes) -> Any:
    yaml = YAML()
    yaml.preserve_quotes = True
    return yaml.load(text)


def parse_document(model: type[Document], document: Any, path: Path) -> Document:
    if isinstance(document, dict) and isinstance(document.get("format"), int) and document["format"] > PARAMS_FORMAT:
        raise BagsightError(f"{path} has format {document['format']}, which needs a newer bagsight.")
    try:
        return model.model_validate(document)
    except ValidationError as error:
        faults = [_describe(model, each["loc"], each["type"], each["msg"], each["input"]) for each in error.errors()]
        raise BagsightError(f"{path} has mistakes:\n{bullets(faults)}") from error


def _describe(model: type[Section], location: tuple[int | str, ...], kind: str, message: str, value: object) -> str:
    key = ".".join(str(part) for part in location if part not in UNTOLD_TAGS) or "the file"
    if kind == "extra_forbidden":
        section: Any = model.model_fields[str(location[0])].annotation if len(location) > 1 else model
        close = difflib.get_close_matches(str(location[-1]), list(section.model_fields), n=1)
        return f"{key} is not a param" + (f"; did you mean {close[0]}?" if close else "")
    if kind == "missing":
        return f"{key} is missing"
    if kind == "value_error":
        return f"{key}: {message.removeprefix('Value error, ')}"
    return f"{key}: {message}, not {value!r}"
