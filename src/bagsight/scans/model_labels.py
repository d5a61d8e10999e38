"""The record of the boxes that a model has drawn. A scan that comes back with just those has not been corrected.

Labelling tools drop any mark in a label file, so the record knows a scan by its pixels.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..errors import BagsightError
from ..files import read_json, write_text

RECORD_FILE, RECORD_FORMAT = "model-labelled.json", 1
# Pascal VOC rounds to whole pixels. A person who corrects a box moves it further.
SAME_PX = 1.01

# A label, and x1, y1, x2 and y2.
Box = tuple[str, Sequence[float]]
# By pixel hash, each set of boxes that a model has given the scan.
Drafts = Mapping[str, list[list[Box]]]


def write_record(path: Path, boxes: Mapping[str, list[Box]]) -> None:
    write_text(path, json.dumps({"format": RECORD_FORMAT, "scans": boxes}, sort_keys=True) + "\n")


def read_records(paths: Iterable[Path]) -> Drafts:
    drafts = defaultdict(list)
    for path in paths:
        record = read_json(path, RECORD_FORMAT)
        try:
            for pixel_hash, boxes in record["scans"].items():
                drafts[pixel_hash].append([(label, np.array(xyxy, float).reshape(4).tolist()) for label, xyxy in boxes])
        except (KeyError, AttributeError, TypeError, ValueError) as error:
            raise BagsightError(f"{path} is damaged: `scans` must map hashes to boxes. Restore it.") from error
    return dict(drafts)


def same_boxes(ours: list[Box], theirs: list[Box]) -> bool:
    def all_among(some: list[Box], others: list[Box]) -> bool:
        return all(
            any(label == name and np.abs(np.subtract(xyxy, box)).max() <= SAME_PX for name, box in others)
            for label, xyxy in some
        )

    return all_among(ours, theirs) and all_among(theirs, ours)
