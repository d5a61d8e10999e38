"""Hard negatives: a benign scan is far larger than a window, so show the network the places where it errs."""

from dataclasses import replace

import numpy as np

from ..progress import track
from .inference import Detector
from .loading import PreparedScans
from .pools import Example

MAX_SCANS = 400
PLACES_PER_SCAN = 3
# Of the plan's benign scans. The rest keep showing what is ordinary.
HARD_SHARE = 0.5


def with_hard_negatives(
    plan: list[Example], detector: Detector, scans: PreparedScans, rng: np.random.Generator
) -> list[Example]:
    benign = list({example.bag: example for example in plan if not example.labels}.values())[:MAX_SCANS]
    false_alarms = [
        (example, found)
        for example in track(benign, "Mining false alarms", len(benign))
        for found in detector.detect_in(scans.get(example.path))[:PLACES_PER_SCAN]
    ]
    if not false_alarms:
        return plan
    # By the root, so that one mislabelled scan cannot fill the batches.
    odds = np.sqrt([found.score for _, found in false_alarms])
    picks = rng.choice(len(false_alarms), len(plan), p=odds / odds.sum())

    def hard(pick: int, overlay: Example | None) -> Example:
        example, found = false_alarms[pick]
        return replace(example, overlay=overlay, focus=np.reshape(found.box, (2, 2)).mean(axis=0))

    return [
        hard(pick, example.overlay) if not example.labels and rng.random() < HARD_SHARE else example
        for example, pick in zip(plan, picks, strict=True)
    ]
