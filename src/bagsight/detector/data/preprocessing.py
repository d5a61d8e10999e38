"""The one way from a scan's pixels to the network's: whiten, crop, scale. And the way back, for boxes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...scans.detections import Detections
from ...scans.pixels.crop import find_contents, whiten
from ..clearing.reasons import examine
from ..spec import PAD_TO_PX, DetectorSpec


@dataclass(frozen=True)
class PreparedScan:
    pixels: np.ndarray
    origin: np.ndarray  # the crop's x1, y1, x1, y1
    zoom: np.ndarray  # along x, y, x, y
    not_cleared: Detections  # why the network's word on this scan will not be enough
    # The same scan at other scales, where its resolution is in doubt.
    second_looks: tuple["PreparedScan", ...] = ()

    def from_scan(self) -> np.ndarray:
        """As a 2 x 3 matrix."""
        return np.hstack([np.diag(self.zoom[:2]), (-self.origin * self.zoom)[:2, None]])

    def to_scan(self, xyxy: np.ndarray) -> np.ndarray:
        return xyxy / self.zoom + self.origin


def prepare(rgb: np.ndarray, spec: DetectorSpec) -> PreparedScan:
    """A scanner's pixels have a fixed physical size, so the scale is fixed too, and a threat keeps its size."""
    contents = find_contents(whiten(rgb))
    x1, y1, x2, y2 = contents.crop()
    size, examined = np.array([x2 - x1, y2 - y1]), examine(contents, spec.familiar)

    def scaled_by(scales: np.ndarray) -> PreparedScan:
        scaled = np.maximum(np.rint(size * scales), 1).astype(int)
        interpolation = cv2.INTER_AREA if scales.max() <= 1 else cv2.INTER_CUBIC
        pixels = cv2.resize(contents.whitened[y1:y2, x1:x2], scaled.tolist(), interpolation=interpolation)
        return PreparedScan(pixels, np.array([x1, y1, x1, y1]), np.tile(scaled / size, 2), examined.reasons)

    first, *others = map(scaled_by, spec.scale * np.array([(1, 1), *examined.zooms]))
    return replace(first, second_looks=tuple(others))


def pad_with_air(pixels: np.ndarray) -> np.ndarray:
    """With air, as a batch of one: what an exported trunk takes."""
    below, right = (-side % PAD_TO_PX for side in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(255, 255, 255))[None]
