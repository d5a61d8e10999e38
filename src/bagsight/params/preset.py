"""Presets: the built-in ones in presets/, and a workspace's own in pipelines/presets/."""

from functools import cache
from pathlib import Path

from ..errors import BagsightError
from .documents import read_yaml
from .keys import DEFAULTS, Values, by_key

BUILT_IN_PRESETS = Path(__file__).parent / "presets"
OWN_PRESETS = Path("pipelines/presets")
PRESET_SECTIONS = ("find_boxes", "cutouts", "dcgan", "cyclegan", "quality", "synthesis", "planting", "tune", "detector")


def preset_values(name: str, workspace: Path) -> Values:
    """What a change to this preset sets. A built-in one also takes back what the other built-in ones had changed."""
    file = _find(name, workspace)
    taken_back = {key: DEFAULTS[key] for key in preset_keys()} if file.parent == BUILT_IN_PRESETS else {}
    return taken_back | read_preset(file) | {"preset": name}


def starting_values(name: str, workspace: Path) -> Values:
    """Every param, as a new workspace with this preset has it."""
    return DEFAULTS | read_preset(_find(name, workspace)) | {"preset": name}


@cache
def preset_keys() -> frozenset[str]:
    """Those that any built-in preset changes."""
    return frozenset(key for file in BUILT_IN_PRESETS.glob("*.yaml") for key in read_preset(file))


def find_presets(workspace: Path) -> dict[str, Path]:
    folders = (BUILT_IN_PRESETS, workspace / OWN_PRESETS)
    return {file.stem: file for folder in folders for file in sorted(folder.glob("*.yaml"))}


def _find(name: str, workspace: Path) -> Path:
    presets = find_presets(workspace)
    if name not in presets:
        raise BagsightError(f"There is no preset {name!r}. There are: {', '.join(presets)}.")
    return presets[name]


def read_preset(file: Path) -> Values:
    sections = read_yaml(file) or {}
    if not isinstance(sections, dict) or not all(
        key in PRESET_SECTIONS and isinstance(section, dict) for key, section in sections.items()
    ):
        raise BagsightError(f"{file} may set params in {', '.join(PRESET_SECTIONS)}, and nothing else.")
    if unknown := [key for key in by_key(sections) if key not in DEFAULTS]:
        raise BagsightError(f"{file} sets what is not a param: {', '.join(unknown)}")
    return by_key(sections)
