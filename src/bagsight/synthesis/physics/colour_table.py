"""A scanner's look-up table from matter to colour, learnt from its scans."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2

from .matter import darkness, from_darkness, luma_of, metal_share, to_matter

TABLE_FILE = "colours.npz"
# A scan from each of this many bags is enough to learn from.
COLOUR_BAGS = 160
LUMA_CELLS, SHARE_CELLS = 32, 12
SAMPLED_EVERY_PX = 3
# A scan's own colour outweighs its scanner's from this many sampled pixels in a cell.
PRIOR_PIXELS = 6.0
MAX_SCANNERS, SCANS_PER_SCANNER = 6, 12
# A scanner that shows nothing darker than this brightness has only not met anything denser.
HIGHEST_FLOOR = 35
# Painting looks colours up by darkness, in steps of this size until black.
DARKNESS_STEP, DARKNESS_CELLS = 1 / 30, 96


@dataclass(frozen=True)
class ColourTable:
    # Cr and Cb around 0, by brightness and share of metal.
    chroma: np.ndarray
    # The brightness at which the scanner paints what it cannot see through.
    floor: float = 0
    # One data set can hold several scanners. The general table is their mean, and carries each one's own.
    scanners: tuple["ColourTable", ...] = ()

    def paint(self, matter: np.ndarray) -> np.ndarray:
        return _look_up(self._colours, darkness(matter) / DARKNESS_STEP, metal_share(matter) * (SHARE_CELLS - 1))

    def fitted_to(self, whitened: np.ndarray) -> "ColourTable":
        """The scan's own colours and, for matter that it lacks, those of the scanner that they are most like."""
        sums = _sums(whitened)
        own = _means(sums, self.chroma)
        like = min(self.scanners or [self], key=lambda each: (sums[..., 2:] * (own - each.chroma) ** 2).sum())
        return ColourTable(_means(sums, like.chroma), like.floor)

    def save(self, folder: Path) -> None:
        tables = [self, *self.scanners]
        np.savez(folder / TABLE_FILE, chroma=[each.chroma for each in tables], floor=[each.floor for each in tables])

    @cached_property
    def _colours(self) -> np.ndarray:
        dark, share = np.indices((DARKNESS_CELLS, SHARE_CELLS), np.float32)
        luma = np.maximum(luma_of(from_darkness(dark * DARKNESS_STEP, share)), self.floor)
        planes = np.dstack([luma, _look_up(self.chroma, luma * ((LUMA_CELLS - 1) / 255), share) + 128])
        return cv2.cvtColor(np.rint(planes).clip(0, 255).astype(np.uint8), cv2.COLOR_YCrCb2RGB)


def load_colour_table(folder: Path) -> ColourTable:
    with np.load(folder / TABLE_FILE) as saved:
        general, *scanners = map(ColourTable, saved["chroma"], saved["floor"].tolist())
    return ColourTable(general.chroma, general.floor, tuple(scanners))


def learn_colour_table(whitened_scans: Iterable[np.ndarray]) -> ColourTable:
    sums, darkest = map(np.array, zip(*((_sums(scan), _darkest_area(scan)) for scan in whitened_scans), strict=True))
    every = sums.sum(axis=0)
    # Cells that no scan fills take their neighbours' colour.
    every += 1e-3 * cv2.GaussianBlur(every, (0, 0), 1.5) + 1e-6 * cv2.GaussianBlur(every, (0, 0), 6)
    general = every[..., :2] / np.maximum(every[..., 2:], 1e-12)
    general[-1] = 0  # Air is white.
    scanner_of = _tell_scanners_apart(sums, general)
    scanners = (
        ColourTable(
            _means(sums[scanner_of == each].sum(axis=0), general),
            min(float(np.percentile(darkest[scanner_of == each], 15)), HIGHEST_FLOOR),
        )
        for each in np.unique(scanner_of)
    )
    return ColourTable(general, scanners=tuple(scanners))


def _tell_scanners_apart(sums: np.ndarray, general: np.ndarray) -> np.ndarray:
    """A number for each scan. Common matter counts most, since a scan's colour for it is surest."""
    colours = (_means(sums, general) * np.sqrt(sums[..., 2:].mean(axis=0).clip(max=20))).reshape(len(sums), -1)
    count = min(len(np.unique(colours, axis=0)) // SCANS_PER_SCANNER, MAX_SCANNERS)
    with warnings.catch_warnings(action="ignore"):  # Of empty clusters, which no scan is given to.
        return kmeans2(colours, count, minit="++", seed=0)[1] if count > 1 else np.zeros(len(sums))


def _darkest_area(whitened: np.ndarray) -> int:
    """Not the darkest pixel, as scanners draw a black line along edges."""
    return int(cv2.dilate(cv2.cvtColor(whitened, cv2.COLOR_RGB2GRAY), np.ones((5, 5), np.uint8)).min())


def _look_up(table: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    rows, columns = rows.astype(np.float32, copy=False), columns.astype(np.float32, copy=False)
    return cv2.remap(table, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _means(sums: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return (sums[..., :2] + PRIOR_PIXELS * prior) / (sums[..., 2:] + PRIOR_PIXELS)


def _sums(whitened: np.ndarray) -> np.ndarray:
    """For each cell: the sums of Cr and Cb, and the count."""
    pixels = np.ascontiguousarray(whitened[::SAMPLED_EVERY_PX, ::SAMPLED_EVERY_PX])
    luma, cr, cb = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb).reshape(-1, 3).T.astype(np.float32)
    rows, columns = luma * ((LUMA_CELLS - 1) / 255), metal_share(to_matter(pixels)).ravel() * (SHARE_CELLS - 1)
    cells = (np.rint(rows) * SHARE_CELLS + np.rint(columns)).astype(int)
    sums = [np.bincount(cells, weights, LUMA_CELLS * SHARE_CELLS) for weights in (cr - 128, cb - 128, None)]
    return np.stack(sums, axis=-1).reshape(LUMA_CELLS, SHARE_CELLS, 3).astype(np.float32)
