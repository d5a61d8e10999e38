"""Files through which dvc.yaml depends on what it cannot name: each stage's code, weights, and linked folders."""

import os
from pathlib import Path

from ..errors import BagsightError
from ..files import write_text
from ..fingerprints import code_fingerprint, fingerprint
from ..imports import PACKAGE
from ..params.sections import IMAGENET, RANDOM, Params
from .layout import FINGERPRINTS, model_label_records


def stage_names() -> list[str]:
    return sorted(file.stem for file in (PACKAGE / "stages").glob("*.py") if file.stem != "__init__")


def write_code_fingerprint(stage: str) -> None:
    _write(stage, code_fingerprint(f"stages.{stage}"))


def write_weights_fingerprints(params: Params) -> None:
    for key, weights in (("detector.weights", params.detector.weights), ("quality.weights", params.quality.weights)):
        if weights in (IMAGENET, RANDOM):
            _write(key, weights)
        elif Path(weights).is_file():
            _write(key, fingerprint([Path(weights)]))
        else:
            raise BagsightError(f"{key} must be {IMAGENET}, {RANDOM} or a file, and there is no {weights}.")


def write_model_labels_fingerprint() -> None:
    _write("model-labelled", fingerprint(model_label_records(Path())))


def _write(name: str, value: str) -> None:
    file = FINGERPRINTS / name
    if not file.exists() or file.read_text() != f"{value}\n":
        write_text(file, f"{value}\n")


def write_links_fingerprint(data: Path) -> None:
    """DVC does not look into a linked folder, so this tells it of the files in those: their names, sizes and times."""
    links = [
        Path(above, name) for above, folders, _ in os.walk(data) for name in folders if Path(above, name).is_symlink()
    ]
    stamps = []
    for link in sorted(links):
        from ..scans.folder import list_files  # Here, as it imports the decoders.

        for file in filter(Path.exists, map(link.joinpath, list_files(link))):
            stamps.append((str(file.relative_to(data)), file.stat().st_size, file.stat().st_mtime_ns))
    _write("linked-data", fingerprint([], ascii(stamps)))
