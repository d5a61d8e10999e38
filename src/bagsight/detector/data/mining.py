"""Hard negatives: a scan is far larger than a window, so show the network the places where it errs."""

from dataclasses import replace
from itertools import islice

import numpy as np

from ...progress import track
from ...scans.boxes import pairwise_iou
from ..inference import Detector
from .examples import Example
from .prepared_scans import PreparedScans

MAX_SCANS = 400
PLACES_PER_SCAN = 3
# Of the plan's backgrounds. The rest keep showing what is ordinary.
HARD_SHARE = 0.6
# A box that overlaps a threat's by more is a poor box, and no false alarm.
APART_IOU = 0.1


def find_false_alarms(plan: list[Example], detector: Detector, scans: PreparedScans) -> list[list[float]]:
    """For each: its scan's place in the plan, its score, and the x and y of its centre."""
    places = list({each.bag: place for place, each in enumerate(plan) if each.is_background}.values())[:MAX_SCANS]
    false_alarms, boxed = [], list({label for each in plan for label in each.labels})
    for place in track(places, "Mining false alarms", len(places)):
        found = detector.detect_in(scans.get(plan[place].path)).objects()
        apart = pairwise_iou(found.xyxy, plan[place].occupied()).max(axis=1, initial=0) < APART_IOU
        if plan[place].labels:
            # A class that has no box anywhere may lie unlabelled beside the threats that have one.
            apart &= np.isin(found.labels, boxed)
        false_alarms += [
            [place, score, *np.reshape(box, (2, 2)).mean(axis=0).tolist()]
            for _, score, box in islice(found.where(apart), PLACES_PER_SCAN)
        ]
    return false_alarms


def with_hard_negatives(
    plan: list[Example], false_alarms: list[list[float]], rng: np.random.Generator
) -> list[Example]:
    if not false_alarms:
        return plan
    odds = np.array([score for _, score, *_ in false_alarms])
    picks = rng.choice(len(false_alarms), len(plan), p=odds / odds.sum())

    def hard(pick: int, slot: Example) -> Example:
        place, _, *centre = false_alarms[pick]
        return replace(plan[int(place)], overlay=slot.overlay, closing=slot.closing, focus=np.array(centre))

    return [
        hard(pick, example) if example.is_background and rng.random() < HARD_SHARE else example
        for example, pick in zip(plan, picks, strict=True)
    ]
