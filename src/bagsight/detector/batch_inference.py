"""Run a detector over a manifest's scans."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ..progress import track
from ..scans.boxes import XYXY
from ..scans.decoding import read_image
from ..scans.manifest import Manifest
from .inference import Detection, Detector
from .loading import PreparedScans

DETECTION_COLUMNS = {"path": "str", "label": "str", "score": "float64", **dict.fromkeys(XYXY, "float64")}


def detection_table(found: Iterable[tuple[str, list[Detection]]]) -> pd.DataFrame:
    rows = [(path, each.label, each.score, *each.box) for path, detections in found for each in detections]
    return pd.DataFrame(rows, columns=list(DETECTION_COLUMNS)).astype(DETECTION_COLUMNS)


def detect_all(detector: Detector, manifest: Manifest, label: str, kept: PreparedScans | None = None) -> pd.DataFrame:
    """With `kept`, scans that are looked at again are not decoded again."""

    def detect(file: Path) -> list[Detection]:
        return detector.detect_in(kept.get(file)) if kept else detector.detect(read_image(file))

    paths = track(manifest.scans.path, label, len(manifest.scans))
    return detection_table((path, detect(manifest.root / path)) for path in paths)
