"""From examples to one window that the network trains on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from ...params.sections import DetectorParams
from .examples import Example
from .mosaic import lay_out
from .prepared_scans import PreparedScans
from .transformation import Aimed, aim, cut_out, dense_place, thickened, whole_size

# Of `threat_px`: the room that a piece wants beside its threat.
SURROUNDINGS = 0.4
# Of their own attenuation. At full strength, a second bag would bury threats that the labels still name.
FAINT_BAG, TWO_THREATS = (0.2, 0.7), (0.7, 1.0)
OVERLAY_TRIES = 4
# Of the overlays. The others are multiplied, so that the network does not come to rely on one way of painting.
PAINTED_SHARE = 0.6


@dataclass(frozen=True)
class Window:
    pixels: np.ndarray
    xyxy: np.ndarray
    # They count the spec's classes from 1.
    labels: np.ndarray


# Each scan of a window, with the box that it fills.
Pieces = list[tuple[Path, np.ndarray]]


class Projector(Protocol):
    """What needs to know how the scanner paints matter. `scan` is the one whose colours to take."""

    def overlaid(self, first: np.ndarray, second: np.ndarray, scan: Path) -> np.ndarray: ...

    def with_pastes(
        self, window: Window, pieces: Pieces, params: DetectorParams, rng: np.random.Generator
    ) -> Window: ...


@dataclass(frozen=True)
class WindowMaker:
    scans: PreparedScans
    params: DetectorParams
    rng: np.random.Generator
    projector: Projector | None = None

    def window(self, examples: list[Example]) -> Window:
        window, places = self._mosaic(examples)
        pieces = [(example.path, place) for example, place in zip(examples, places, strict=True)]
        return self.projector.with_pastes(window, pieces, self.params, self.rng) if self.projector else window

    def _mosaic(self, examples: list[Example]) -> tuple[Window, np.ndarray]:
        """With the box of each piece."""
        aimed, side = list(map(self._aim, examples)), self.params.window_px
        if side is None:
            # To train on whole scans is to train on a tile of a larger one.
            size = np.minimum(whole_size(aimed[0]), self.params.max_side_px)
            return self._piece(examples[0], aimed[0], size), np.array([[0, 0, *size]])
        sizes = np.array([each.target[2:] - each.target[:2] for each in aimed]) + SURROUNDINGS * self.params.threat_px
        pixels, xyxy, labels = np.empty((side, side, 3), np.uint8), [], []
        places = np.array(lay_out(sizes, side, self.rng))
        for example, each, (x1, y1, x2, y2) in zip(examples, aimed, places, strict=True):
            piece = self._piece(example, each, np.array([x2 - x1, y2 - y1]))
            pixels[y1:y2, x1:x2] = piece.pixels
            xyxy.append(piece.xyxy + np.array([x1, y1, x1, y1]))
            labels.append(piece.labels)
        return Window(pixels, np.concatenate(xyxy), np.concatenate(labels)), places

    def _piece(self, example: Example, aimed: Aimed, size: np.ndarray) -> Window:
        other = example.overlay
        if other and not other.is_background:
            strengths = self.rng.uniform(*TWO_THREATS, 2)
            second = self._cut(other, self._aim(other), size, strengths[1])
            return self._overlaid(self._cut(example, aimed, size, strengths[0]), second, example.path)
        piece = self._cut(example, aimed, size, 1)
        if other:
            # A faint threat could neither be labelled nor be called background.
            tries = (
                self._cut(other, self._aim(other), size, self.rng.uniform(*FAINT_BAG)) for _ in range(OVERLAY_TRIES)
            )
            if faint := next((each for each in tries if not len(each.labels)), None):
                return self._overlaid(piece, faint, example.path)
        return piece

    def _aim(self, example: Example) -> Aimed:
        prepared = self.scans.get(example.path)
        matrix = prepared.from_scan()
        outlines, place = example.outlines.mapped(matrix), None
        if example.focus is not None:
            place = matrix @ [*example.focus, 1]
        elif example.is_background:
            place = dense_place(prepared.pixels, (example.occupied() - prepared.origin) * prepared.zoom, self.rng)
        return aim(prepared.pixels, outlines, place, self.params, self.rng)

    def _cut(self, example: Example, aimed: Aimed, size: np.ndarray, strength: float) -> Window:
        pixels, xyxy, kept = cut_out(aimed, size, self.rng)
        labels = np.array([self.scans.spec.classes.index(label) + 1 for label in example.labels], np.int64)
        return Window(thickened(pixels, strength, self.params, self.rng), xyxy, labels[kept])

    def _overlaid(self, first: Window, second: Window, scan: Path) -> Window:
        if self.projector and self.rng.random() < PAINTED_SHARE:
            pixels = self.projector.overlaid(first.pixels, second.pixels, scan)
        else:
            pixels = multiplied(first.pixels, second.pixels)
        return Window(pixels, np.vstack([first.xyxy, second.xyxy]), np.concatenate([first.labels, second.labels]))


def multiplied(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """X-rays pass through both, so their transmissions multiply. A scanner's colours do so only roughly."""
    return cv2.multiply(first, second, scale=1 / 255)
