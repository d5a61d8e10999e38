"""`bagsight score`: our measures for anyone's detections."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import BagsightError, bullets
from ..progress import warn
from ..scans.detections import CANNOT_CLEAR
from ..scans.folder import list_files
from ..scans.manifest import Manifest
from ..scans.standalone import checked_scans, labelled_scans, read_bags
from .detections_file import comparable_path, read_detections
from .measures.measure import Measures, measure
from .statistics.intervals import Estimate

IF_UNREADABLE = "Mend or remove them, or pass --skip-unreadable."


def score_detections(data: Path, detections_file: Path, threshold: float, skip_unreadable: bool) -> Measures:
    detections = read_detections(detections_file)
    on_disk = {comparable_path(str(path)): str(path) for path in list_files(data)}
    if strangers := sorted(set(detections.path) - set(on_disk)):
        raise BagsightError(
            f"{detections_file} names files that are not in {data}:\n{bullets(strangers)}\n"
            "Paths must be relative to that folder."
        )
    detections = detections.assign(path=detections.path.map(on_disk))

    data_set = read_bags(data, if_unreadable=None if skip_unreadable else IF_UNREADABLE)
    return measure_as_labelled(checked_scans(labelled_scans(data_set)), detections, threshold)


def measure_as_labelled(manifest: Manifest, detections: pd.DataFrame, threshold: float) -> Measures:
    """Every label is a class."""
    data, labels = manifest.root, set(manifest.boxes.label)
    if foreign := sorted(label for label in set(detections.label) - labels if not label.startswith(CANNOT_CLEAR)):
        warn(f"no box in {data} is labelled {', '.join(foreign)}. Such detections raise alarms, and have no AP.")
    return measure(manifest, detections, sorted(labels | set(foreign)), threshold)


def scores_as_json(measures: Measures, estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {**measures.as_json(), "estimates": {name: each.as_json() for name, each in estimates.items()}}
