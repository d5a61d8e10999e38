"""`bagsight prelabel`: a model's boxes for a person to correct, and the order to do that in."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..errors import BagsightError, bullets
from ..evaluation.labelling_queue import labelling_queue
from ..evaluation.measures.cannot_clear import is_reason
from ..evaluation.scoring import IF_UNREADABLE
from ..files import write_csv
from ..fingerprints import fingerprint
from ..progress import say, warn
from ..scans.boxes import XYXY
from ..scans.export.for_labelling import LABELLING_LAYOUTS, SPLIT
from ..scans.export.writing import write_scans
from ..scans.manifest import BOX_COLUMNS, MODEL_LABELLED, UNLABELLED, Manifest
from ..scans.model_labels import RECORD_FILE
from ..scans.seen import bags_seen
from ..scans.twins.known import with_known_bags
from ..user_folders import filling_empty
from ..workspace.layout import MODEL_LABELS
from .loading import downloaded, find_model
from .surroundings import Surroundings, surroundings

QUEUE_FILE = "queue.csv"
LEAST_SIDE_PX = 2


def prelabel_folder(data: Path, out: Path, format_name: str, uri: str | None, skip_unreadable: bool) -> str:
    """Returns what it has done."""
    with filling_empty(out) as folder, downloaded(find_model(uri)) as model, surroundings() as here:
        unlabelled = _unlabelled(data, model.classes, here, skip_unreadable)
        labelled = here.scans and here.scans.where(~here.scans.model_labelled)
        unlabelled, known_bags = with_known_bags(unlabelled, labelled, here.cache)
        detections = model.detector.detect_all(unlabelled, "Predicting")
        queue = labelling_queue(unlabelled.scans, detections, known_bags | bags_seen(unlabelled, model.seen))

        drafted, layout = _drafted(unlabelled, detections, model.threshold, queue), LABELLING_LAYOUTS[format_name]
        exported = write_scans(drafted, model.classes, layout, folder, crop=False)
        files = {each.original: f"{layout.image_folder.format(split=SPLIT)}/{each.name}" for each in exported}
        write_csv(folder / QUEUE_FILE, queue.assign(file=queue.path.map(files)))
    if here.workspace:
        # A labelling tool's export will not bring the record back.
        (records := here.workspace / MODEL_LABELS).mkdir(exist_ok=True)
        shutil.copyfile(out / RECORD_FILE, records / f"{fingerprint([out / RECORD_FILE])}.json")
    else:
        warn(f"keep {RECORD_FILE} with the corrected scans. It tells which of them were left as they are.")
    return (
        f"Wrote {len(exported):,} scans with {len(drafted.boxes):,} model-labelled boxes to {out}. "
        f"{out / QUEUE_FILE} has one scan of each of their {len(queue):,} bags, the most useful first."
    )


def _unlabelled(data: Path, classes: list[str], here: Surroundings, skip_unreadable: bool) -> Manifest:
    data_set = here.read(data, classes, None if skip_unreadable else IF_UNREADABLE)
    if lost := [f"{data / each.path}: {each.problem}" for each in data_set.problems if each.unreadable]:
        warn(f"what cannot be read is left out:\n{bullets(lost)}")
    everything = data_set.manifest
    # A person's boxes are never replaced, also where some of them are unusable.
    has_labels = everything.scans.boxed | everything.scans.path.isin(everything.boxes.path)
    has_labels &= ~everything.model_labelled
    if has_labels.all():
        raise BagsightError(f"No scan in {data} needs labels: each has boxes, is benign, or cannot be read.")
    if has_labels.any():
        say(f"{has_labels.sum():,} scans have boxes or are benign, and are left out.")
    return everything.where(~has_labels)


def _drafted(unlabelled: Manifest, detections: pd.DataFrame, threshold: float, queue: pd.DataFrame) -> Manifest:
    """In the queue's order. A scan without a box is not benign: nobody has looked at it."""
    found = detections[~is_reason(detections) & (detections.score >= threshold)]
    # The readers would drop a thinner box, and the scan would then pass for corrected.
    found = found[(found.x2 - found.x1 > LEAST_SIDE_PX) & (found.y2 - found.y1 > LEAST_SIDE_PX)]
    boxes = found[["path", "label", *XYXY]].reindex(columns=list(BOX_COLUMNS)).astype(BOX_COLUMNS)
    place = unlabelled.scans.path.map(pd.Series(range(len(queue)), queue.path))
    scans = unlabelled.scans.assign(place=place, status=UNLABELLED, split=SPLIT, **{MODEL_LABELLED: True})
    return replace(unlabelled, scans=scans.sort_values(["place", "path"], ignore_index=True), boxes=boxes)
