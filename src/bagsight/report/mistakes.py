"""A detector's worst mistakes as pictures, one scan a bag."""

import pandas as pd

from ..evaluation.measures import Judged
from ..scans.boxes import XYXY
from ..scans.decoding import read_image
from ..scans.manifest import BENIGN, THREAT, Manifest
from .pages import Thumbnail, shrunk
from .pictures import draw_boxes, with_boxes

SHOWN, SIDE_PX = 8, 420


def worst_misses(test: Manifest, judged: Judged) -> list[Thumbnail]:
    """Threat scans that raised no alarm, with their labelled boxes."""
    missed = judged.scans[(judged.scans.status == THREAT) & ~judged.scans.alarm].sort_values(["score", "path"])
    return [
        shrunk(with_boxes(test, path, SIDE_PX), f"Score {score:.2f}: {path}", SIDE_PX)
        for path, score in _first_of_each_bag(missed)
    ]


def worst_false_alarms(test: Manifest, judged: Judged, threshold: float) -> list[Thumbnail]:
    """Benign scans that raised an alarm, with what raised it."""
    alarms = judged.scans[(judged.scans.status == BENIGN) & judged.scans.alarm]
    pictures = []
    for path, score in _first_of_each_bag(alarms.sort_values(["score", "path"], ascending=False)):
        found = judged.detections[(judged.detections.path == path) & (judged.detections.score >= threshold)]
        captions = [f"{label} {each:.2f}" for label, each in zip(found.label, found.score, strict=True)]
        drawn = draw_boxes(read_image(test.root / path), zip(captions, found[XYXY].to_numpy(), strict=True), SIDE_PX)
        pictures.append(shrunk(drawn, f"Score {score:.2f}: {path}", SIDE_PX))
    return pictures


def _first_of_each_bag(scans: pd.DataFrame) -> list[tuple[str, float]]:
    shown = scans.drop_duplicates("group").head(SHOWN)
    return list(zip(shown.path, shown.score, strict=True))
