"""Threats that cannot be cut out are carried: with all that lies on them, in a patch that fades out around them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from ...detector.data.examples import ExamplePools
from ...detector.data.prepared_scans import PreparedScans
from ...detector.data.preprocessing import PreparedScan
from ...detector.data.transformation import dense_place
from ..physics.matter import darkness, to_matter
from ..sprites import HARMLESS, own_darkness
from .shapes import RIM_PX, Shape

MOST_BAGS = 150
# Of its outline. With more of another threat in the patch, that one would come along without a label.
MOST_CARRIED_ALONG = 0.25
# The percentile of a patch's matter that is the bag around it, and stays behind.
GROUND = 15


def carried_threats(pools: ExamplePools, scans: PreparedScans) -> Iterator[tuple[str, Shape]]:
    """Each threat with its label, and for each a decoy: the same outline around some dense, threat-free matter."""
    rng, bags = np.random.default_rng(0), {each.bag: each for each in pools.threat}.values()
    grounds, counts = pools.benign or pools.threat, Counter(label for each in bags for label in each.labels)
    rarest_first = sorted(bags, key=lambda each: min((counts[label] for label in each.labels), default=0))
    for example in rarest_first[:MOST_BAGS]:
        prepared = scans.get(example.path)
        hulls = [
            cv2.convexHull(each.astype(np.float32)) for each in example.outlines.mapped(prepared.from_scan()).corners
        ]
        for label, hull in zip(example.labels, hulls, strict=True):
            along = (
                cv2.intersectConvexConvex(hull, other)[0] > MOST_CARRIED_ALONG * cv2.contourArea(other)
                for other in hulls
                if other is not hull
            )
            if any(along) or not (threat := _lifted(prepared.pixels, hull[:, 0])):
                continue
            yield label, threat
            ground = grounds[rng.integers(len(grounds))]
            other = scans.get(ground.path)
            place = dense_place(other.pixels, (ground.occupied() - other.origin) * other.zoom, rng)
            if decoy := _lifted(other.pixels, hull[:, 0] - hull[:, 0].mean(axis=0) + place):
                yield HARMLESS, decoy


def carried_box(prepared: PreparedScan, xyxy: np.ndarray, margin: float) -> Shape | None:
    """Of a box in the scan's own pixels. `margin` is how loosely it is drawn, in the network's."""
    x1, y1, x2, y2 = (xyxy - prepared.origin) * prepared.zoom + margin * np.array([1, 1, -1, -1])
    shape = _lifted(prepared.pixels, np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]]))
    return shape and replace(shape, is_box=True)


def _lifted(pixels: np.ndarray, hull: np.ndarray) -> Shape | None:
    """With its long axis level. None where the outline holds next to nothing."""
    turn = np.linalg.svd(hull - hull.mean(axis=0))[2]
    level = hull @ turn.T
    shift = RIM_PX - level.min(axis=0)
    size = np.ceil(np.ptp(level, axis=0) + 2 * RIM_PX).astype(int)
    matter = to_matter(cv2.warpAffine(pixels, np.column_stack([turn, shift]), size.tolist(), borderValue=(255,) * 3))
    outside = cv2.fillConvexPoly(np.ones(size[::-1], np.uint8), np.rint(level + shift).astype(np.int32), [0])
    fading = (1.4 * (1 - cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) / RIM_PX)).clip(0, 1)
    matter = np.maximum(matter - np.percentile(matter[fading > 0], GROUND, axis=0), 0) * fading[..., None]
    dark = darkness(matter)
    if (solid := (dark > 0.2) & (outside == 0)).sum() < 4:
        return None
    length = float(np.ptp(level[:, 0])) + 1
    return Shape(matter.astype(np.float32), level + shift, length, own_darkness(dark[solid]), solid.sum() / length**2)
