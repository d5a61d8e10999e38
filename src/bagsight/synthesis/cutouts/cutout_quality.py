"""Whether an isolated object is the whole threat, and nothing else."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...scans.boxes import diagonals
from .background_removal import Isolated

OCCLUDED, DOUBTFUL = "occluded", "doubtful"
MAX_RAGGEDNESS = 1.2
MAX_CROWDING = 0.28
MAX_OCCLUSION = 1.9
MAX_MASK_DOUBT = 0.7
# Drawn boxes are loose, so a whole threat spans only about this share of its box's diagonal.
USUAL_SPAN = 0.78


@dataclass(frozen=True)
class CutoutQuality:
    doubt: float  # to rank by
    objection: str | None


def assess_cutout(isolated: Isolated, xyxy: np.ndarray, agreement: float) -> CutoutQuality:
    """`agreement` is the segmenter's with itself, and 1 for a mask that the user drew."""
    _, _, width, height = cv2.boundingRect(isolated.mask.astype(np.uint8))
    # A knife that has lost its handle falls short of its box.
    short = max(USUAL_SPAN - float(np.hypot(width, height) / diagonals(xyxy)), 0)
    mask_doubt = 4 * (1 - agreement) + 2 * (1 - isolated.whole) + 4 * short
    occlusion = isolated.clutter + isolated.buried + 4 * max(isolated.raggedness - 1, 0)
    if occlusion > MAX_OCCLUSION or isolated.raggedness > MAX_RAGGEDNESS or isolated.crowded > MAX_CROWDING:
        return CutoutQuality(occlusion + mask_doubt, OCCLUDED)
    return CutoutQuality(occlusion + mask_doubt, DOUBTFUL if mask_doubt > MAX_MASK_DOUBT else None)
