"""Change params.yaml, and keep its comments."""

import difflib
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from ..errors import BagsightError
from ..files import write_text
from ..params import PARAMS_FILE, class_name_for, parse_params, read_yaml
from ..progress import say, warn
from .layout import PRESETS

COMPUTE_SECTIONS = ("cutouts", "dcgan", "cyclegan", "quality", "synthesis", "planting", "tune", "detector")


@contextmanager
def editing_params(workspace: Path) -> Iterator[Any]:
    """Yield the document. It is written only if the block succeeds and leaves valid params."""
    path = workspace / PARAMS_FILE
    document = read_yaml(path)
    parse_params(document, path)
    yield document
    parse_params(document, path)
    yaml, text = YAML(), io.StringIO()
    yaml.width = 200
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yaml.dump(document, text)
    write_text(path, text.getvalue())


def apply_preset(document: Any, workspace: Path, name: str) -> None:
    presets = {path.stem: path for path in sorted((workspace / PRESETS).glob("*.yaml"))}
    if name not in presets:
        raise BagsightError(f"There is no preset {name!r}. {PRESETS}/ has: {', '.join(presets)}.")
    sections = read_yaml(presets[name])
    if not isinstance(sections, dict) or not all(
        key in COMPUTE_SECTIONS and isinstance(sections[key], dict) for key in sections
    ):
        raise BagsightError(f"{presets[name]} may set params in {', '.join(COMPUTE_SECTIONS)}, and nothing else.")
    document["preset"] = name
    for section, values in sections.items():
        document[section].update(values)


def preset_for_this_machine() -> str:
    from ..hardware import find_device

    return "gpu" if find_device().type == "cuda" else "cpu"


def fill_classes(document: Any, label_counts: Counter[str]) -> None:
    """Keep every label, the most common first."""
    labels = sorted(label_counts, key=lambda label: (-label_counts[label], label))
    names = {label: class_name_for(label) or "threat" for label in labels}
    keep = CommentedSeq(dict.fromkeys(names.values()))
    keep.fa.set_flow_style()
    classes = document["classes"]
    classes["keep"] = keep
    for fate in ("merge", "ignore", "harmless"):
        classes[fate].clear()
    classes["merge"].update({label: name for label, name in names.items() if label != name})
    say("Classes: " + ", ".join(f"{names[label]} ({label_counts[label]:,})" for label in labels))
    for index, label in enumerate(labels):
        if close := difflib.get_close_matches(label, labels[:index], n=1, cutoff=0.65):
            warn(f"{label!r} and {close[0]!r} are separate classes. If they are one, use classes.merge in params.yaml.")
