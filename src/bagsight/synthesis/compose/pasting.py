"""Paste threats and harmless objects into training's windows. No paste is seen twice, and none is stored."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from ...detector.data.prepared_scans import PreparedScans
from ...detector.data.transformation import turn_and_zoom
from ...detector.data.windows import Pieces, Window, multiplied
from ...params.sections import DetectorParams
from ...scans.boxes import clip_boxes, pairwise_iou, touching
from ...sources import FROM_SCANS
from ..physics.colour_table import ColourTable
from ..physics.matter import DISPLAY_EXPONENT, METAL, to_matter
from ..physics.projection import project
from ..sprites import HARMLESS
from .shapes import RIM_PX
from .stock import Paste, Stock

# Of the pastes. A tilted object is narrower, and denser.
TILTED_SHARE, NARROWEST = 0.35, 0.3
SHEAR = 0.08
# Of the pastes. The rest are painted as the scanner would. With both, neither way's traces are needed to find a threat.
MULTIPLIED_SHARE = 0.3
PLACES_TRIED = 8
# Of the pastes. They take the darkest of this many places, since threats are missed in clutter.
IN_CLUTTER_SHARE, PLACES_COMPARED = 0.5, 5
# Of an object's box: how far it may reach out of the window, and its greatest IoU with a threat's.
OVERHANG, MOST_IOU = 0.1, 0.3
# Mean levels behind a paste. In darker matter it would not show, and in air few threats lie.
DARKEST, AIR, IN_AIR_SHARE = 75, 225, 0.2
# Of an object's longer side: how far the objects of its heap lie from its centre.
HEAP_SPREAD = 0.3


class Paster:
    def __init__(self, stock: Stock, colours: ColourTable, scans: PreparedScans) -> None:
        self._stock, self._classes = stock, scans.spec.classes
        self._colours_of = cache(lambda scan: colours.fitted_to(scans.get(scan).pixels))

    def overlaid(self, first: np.ndarray, second: np.ndarray, scan: Path) -> np.ndarray:
        return self._colours_of(scan).paint(to_matter(first) + to_matter(second))

    def with_pastes(self, window: Window, pieces: Pieces, params: DetectorParams, rng: np.random.Generator) -> Window:
        """It paints in the window's own pixels."""
        pixels, xyxy, labels = window.pixels, window.xyxy, window.labels
        places = np.array([place for _, place in pieces])

        def colours(box: np.ndarray) -> ColourTable:
            return self._colours_of(pieces[pairwise_iou(box[None], places).argmax()][0])

        for source, count in sorted(params.pastes.items()):
            is_made = source not in FROM_SCANS
            for paste in self._stock.draw(source, count, rng):
                box = _paste(paste, is_made, partial(_find_place, pixels, xyxy), pixels, colours, params, rng)
                if box is None:
                    continue
                for tool in paste.heap:
                    _paste(tool, False, partial(_place_on, pixels, box), pixels, colours, params, rng)
                if paste.label != HARMLESS:
                    loose = box + self._stock.margins[paste.label] * np.array([-1, -1, 1, 1])
                    xyxy = np.vstack([xyxy, clip_boxes(loose, *pixels.shape[1::-1])])
                    labels = np.append(labels, self._classes.index(paste.label) + 1)
        return Window(pixels, xyxy, labels)


def _paste(
    paste: Paste,
    is_made: bool,
    place: Callable[[np.ndarray, np.random.Generator], np.ndarray | None],
    pixels: np.ndarray,
    colours_at: Callable[[np.ndarray], ColourTable],
    params: DetectorParams,
    rng: np.random.Generator,
) -> np.ndarray | None:
    """The object's box. `place` chooses that for a width and height, or gives None if the object fits nowhere."""
    shape, tilt = paste.shape, 1.0
    if shape.is_box:
        pose = turn_and_zoom(params.with_quarter_turns(), rng)
    else:
        tilt = rng.uniform(NARROWEST, 1) if rng.random() < TILTED_SHARE else 1.0
        pose = turn_and_zoom(params, rng) @ np.array([[1, rng.normal(0, SHEAR)], [0, tilt]])
    pose *= paste.length / shape.length
    hull = shape.hull @ pose.T
    if (box := place(np.ptp(hull, axis=0) + 1, rng)) is None:
        return None
    behind, corner = _around(box, pixels)
    shift = box[:2] - hull.min(axis=0) - corner
    matter: np.ndarray = cv2.warpAffine(shape.matter, np.column_stack([pose, shift]), behind.shape[1::-1])
    matter *= np.float32((paste.darkness / shape.darkness) ** DISPLAY_EXPONENT / tilt**0.7)
    matter[..., METAL] *= min(rng.uniform(0.5 if is_made else 0.7, 1.4), 1)
    if is_made:
        # A cut-out has its scanner's sharpness. A made threat gets any.
        detail = matter - cv2.GaussianBlur(matter, (0, 0), 1)
        matter = np.maximum(matter + np.float32(rng.uniform(-0.7, 1)) * detail, 0)
    is_multiplied, colours = rng.random() < MULTIPLIED_SHARE, colours_at(box)
    behind[:] = multiplied(behind, colours.paint(matter)) if is_multiplied else project(behind, matter, colours)
    return box


def _place_on(pixels: np.ndarray, other: np.ndarray, size: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    centre = rng.normal((other[:2] + other[2:]) / 2, HEAP_SPREAD * (other[2:] - other[:2]).max())
    centre = centre.clip(0, np.array(pixels.shape[1::-1]) - 1)
    return np.concatenate([centre - size / 2, centre + size / 2])


def _find_place(
    pixels: np.ndarray, threats: np.ndarray, size: np.ndarray, rng: np.random.Generator
) -> np.ndarray | None:
    room, places = np.array(pixels.shape[1::-1]) - size, []
    wanted = PLACES_COMPARED if rng.random() < IN_CLUTTER_SHARE else 1
    for _ in range(PLACES_TRIED if (room > 0).all() else 0):
        corner = rng.uniform(-OVERHANG * size, room + OVERHANG * size)
        box = np.concatenate([corner, corner + size])
        levels = cv2.mean(_around(box, pixels)[0])[:3]
        luma = float(np.dot(levels, [0.3, 0.59, 0.11]))
        shows = luma >= DARKEST and (min(levels) <= AIR or rng.random() < IN_AIR_SHARE)
        if shows and pairwise_iou(box[None], threats).max(initial=0) <= MOST_IOU:
            # A real threat is dark too, and is not the clutter that is sought.
            places.append((luma + 255 * touching(box[None], threats).any(), box))
        if len(places) == wanted:
            break
    return min(places, key=lambda each: each[0])[1] if places else None


def _around(box: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A view of the pixels that an object with this box changes, and its corner."""
    (x1, y1), (x2, y2) = np.maximum([box[:2] - RIM_PX, box[2:] + RIM_PX], 0).astype(int)
    return pixels[y1:y2, x1:x2], np.array([x1, y1])
