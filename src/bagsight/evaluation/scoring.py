"""`bagsight score`: our measures for anyone's detections."""

from pathlib import Path

from ..errors import BagsightError, bullets
from ..progress import warn
from ..scans.folder import list_files
from ..scans.manifest import UNLABELLED
from ..scans.reading import no_scans_error, read_folder, refuse_unreadable, scratch_cache
from ..scans.twins.grouping import find_bags
from .detections_file import comparable_path, read_detections
from .measures import Measures, measure


def score_detections(data: Path, detections_file: Path, threshold: float, skip_unreadable: bool) -> Measures:
    detections = read_detections(detections_file)
    on_disk = {comparable_path(str(path)): str(path) for path in list_files(data)}
    if strangers := sorted(set(detections.path) - set(on_disk)):
        raise BagsightError(
            f"{detections_file} names files that are not in {data}:\n{bullets(strangers)}\n"
            "Paths must be relative to that folder."
        )
    detections = detections.assign(path=detections.path.map(on_disk))

    with scratch_cache() as cache:
        reading = read_folder(data, cache)
        if not skip_unreadable:
            refuse_unreadable(data, reading.problems, "Mend or remove them, or pass --skip-unreadable.")
        if reading.manifest.scans.empty:
            raise no_scans_error(data)
        labelled = reading.manifest.where(reading.manifest.scans.status != UNLABELLED)
        if labelled.scans.empty:
            raise BagsightError(f"No scan in {data} has a label or is known to be benign, so nothing can be measured.")
        manifest = find_bags(labelled, cache).manifest

    if left_out := len(reading.manifest.scans) - len(manifest.scans):
        warn(f"{left_out:,} unlabelled scans are left out.")
    if reading.problems:
        warn(f"{data} has {len(reading.problems):,} problems; `bagsight inspect` lists them.")
    labels = set(manifest.boxes.label)
    if foreign := sorted(set(detections.label) - labels):
        warn(f"no box in {data} is labelled {', '.join(foreign)}. Such detections raise alarms, and have no AP.")
    return measure(manifest, detections, sorted(labels | set(foreign)), threshold)
