"""Image transformation. The paper's is flips and scaling; ours adds turns, tilt, and thicker or thinner matter."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...params.sections import DetectorParams
from ...scans.boxes import clip_boxes
from .outlines import Outlines

# A window's edge can cut a threat. With less of it than this in view, it is no longer recognisable.
MIN_VISIBLE = 0.35
# Scanners show bags along the belt, so some windows stay that way.
ANY_ANGLE_SHARE = 0.5
# Of `threat_px`: the least and the most that shows each way around a threat-free place.
BACKGROUND_REACH = (0.25, 0.5)
DENSE_STEP_PX = 8


@dataclass(frozen=True)
class Aimed:
    """A scan, how it is to be turned and zoomed, and the box that must show after that."""

    pixels: np.ndarray
    outlines: Outlines
    turn: np.ndarray  # 2 x 2
    target: np.ndarray


def aim(
    pixels: np.ndarray, outlines: Outlines, place: np.ndarray | None, params: DetectorParams, rng: np.random.Generator
) -> Aimed:
    """At the place's x and y or, without one, at one of the threats."""
    turn = turn_and_zoom(params, rng)
    if place is None:
        target = rng.choice(outlines.mapped(np.hstack([turn, np.zeros((2, 1))])).xyxy())
    else:
        centre, reach = turn @ place, params.threat_px * rng.uniform(*BACKGROUND_REACH, 2)
        target = np.concatenate([centre - reach, centre + reach])
    return Aimed(pixels, outlines, turn, target)


def dense_place(pixels: np.ndarray, occupied: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The x and y of some metal outside the occupied boxes, since that is where false alarms happen."""
    # Organic matter is orange, so the red channel is dark where metal is. In a grey scan, all channels are.
    weights = (256.0 - pixels[::DENSE_STEP_PX, ::DENSE_STEP_PX, 0]) ** 2
    for x1, y1, x2, y2 in np.ceil(occupied.clip(min=0) / DENSE_STEP_PX).astype(int):
        weights[y1:y2, x1:x2] = 1e-6
    y, x = np.unravel_index(rng.choice(weights.size, p=weights.ravel() / weights.sum()), weights.shape)
    return np.array([x, y]) * DENSE_STEP_PX


def whole_size(aimed: Aimed) -> np.ndarray:
    return np.maximum(np.rint(np.ptp(_frame(aimed), axis=0)), 1).astype(int)


def cut_out(aimed: Aimed, size: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pixels of this width and height around the target, the boxes that remain, and which of the scan's they are."""
    corner, spare = _frame(aimed).min(axis=0), whole_size(aimed) - size
    wanted = rng.uniform(*np.sort([aimed.target[2:] - size, aimed.target[:2]], axis=0))
    corner = corner + np.rint(np.clip(wanted - corner, np.minimum(spare, 0), np.maximum(spare, 0)))
    matrix = np.hstack([aimed.turn, -corner[:, None]])
    # Boxes count from a pixel's corner, and OpenCV from its centre.
    of_centres = np.hstack([aimed.turn, (matrix @ [0.5, 0.5, 1] - 0.5)[:, None]])
    pixels = cv2.warpAffine(aimed.pixels, of_centres, size.tolist(), flags=cv2.INTER_LINEAR, borderValue=(255,) * 3)
    xyxy, kept = _boxes_in_view(aimed.outlines.mapped(matrix), *size)
    return pixels, xyxy[kept], kept


def thickened(pixels: np.ndarray, strength: float, params: DetectorParams, rng: np.random.Generator) -> np.ndarray:
    """A pixel is a transmission, so matter that is `strength` times as thick raises it to that power."""
    powers = strength * params.thickness ** rng.uniform(-1, 1) * params.tint ** rng.uniform(-1, 1, 3)
    return cv2.LUT(pixels, np.rint(255 * np.linspace(0, 1, 256)[None, :, None] ** powers).astype(np.uint8))


def _frame(aimed: Aimed) -> np.ndarray:
    return np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * aimed.pixels.shape[1::-1] @ aimed.turn.T


def turn_and_zoom(params: DetectorParams, rng: np.random.Generator) -> np.ndarray:
    """As a 2 x 2 matrix."""
    zoom = np.exp(rng.uniform(*np.log(sorted(params.scaling))))
    mirror = np.diag(rng.choice([-1, 1], 2)) if params.flips else np.eye(2)
    angle = 0.0 if params.turns == "none" else rng.integers(4) * np.pi / 2
    if params.turns == "any" and rng.random() < ANY_ANGLE_SHARE:
        angle = rng.uniform(0, 2 * np.pi)
    cos, sin = np.round([np.cos(angle), np.sin(angle)], 12)
    stretch = np.diag(params.stretch ** (rng.uniform(-1, 1) * np.array([1, -1])))
    return zoom * np.array([[cos, -sin], [sin, cos]]) @ mirror @ stretch


def _boxes_in_view(outlines: Outlines, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    view = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    xyxy, kept = outlines.xyxy(), np.ones(len(outlines.margins), bool)
    for index, (corners, margin) in enumerate(zip(outlines.corners, outlines.margins, strict=True)):
        if (corners < 0).any() or (corners > [width, height]).any():
            hull = cv2.convexHull(corners.astype(np.float32))
            area, part = cv2.intersectConvexConvex(hull, view)
            kept[index] = area > 0 and area >= MIN_VISIBLE * cv2.contourArea(hull)
            if kept[index]:
                seen = part.reshape(-1, 2)
                xyxy[index] = [*(seen.min(axis=0) - margin), *(seen.max(axis=0) + margin)]
    xyxy = clip_boxes(xyxy, width, height)
    return xyxy, kept & (xyxy[:, 2:] - xyxy[:, :2] >= 1).all(axis=1)
