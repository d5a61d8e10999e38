"""Read the parts of scans that cut-outs are made from: each box with its surroundings, and whole bags."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...parallel import map_in_threads
from ...scans.boxes import XYXY, diagonals
from ...scans.manifest import Manifest
from ...scans.masks import decode_mask
from ...scans.pixels.crop import find_crop, whiten
from ...scans.pixels.decoding import read_image

MARGIN_SHARE, MARGIN_PX = 0.15, 16
# The lengths in pixels with which objects are cut out suit threats whose boxes have about this diagonal, or less.
USUAL_DIAGONAL_PX = 230


@dataclass(frozen=True)
class Patch:
    label: str
    path: str
    scan_hash: str
    bag: str
    whitened: np.ndarray
    xyxy: np.ndarray  # in the patch
    mask: np.ndarray | None  # the user's
    detail_px: int = 1

    def box_mask(self) -> np.ndarray:
        x1, y1, x2, y2 = np.rint(self.xyxy).astype(int)
        inside = np.zeros(self.whitened.shape[:2], bool)
        inside[y1 : max(y2, y1 + 1), x1 : max(x2, x1 + 1)] = True
        return inside


def pixels_per_detail(threats_px: np.ndarray) -> int:
    """How many pixels a finer scanner spends where one would do, going by the threats' diagonals."""
    return max(round(float(np.median(threats_px)) / USUAL_DIAGONAL_PX), 1) if len(threats_px) else 1


def boxes_with_scans(manifest: Manifest) -> pd.DataFrame:
    """In the order of their hashes, so that neither file names nor a new batch reshuffle them."""
    scans = manifest.scans.sort_values("hash").drop_duplicates("pixel_hash")[["path", "hash", "group"]]
    return manifest.boxes.merge(scans, on="path").sort_values(["hash", "label", *XYXY], ignore_index=True)


def read_patches(manifest: Manifest, boxes: pd.DataFrame) -> list[Patch]:
    """`boxes` are rows of `boxes_with_scans`."""
    scans = [rows for _, rows in boxes.groupby("hash")]
    found = map_in_threads(
        partial(patches_of_scan, manifest.root, pixels_per_detail(diagonals(manifest.boxes[XYXY]))),
        scans,
        "Reading boxes",
    )
    return [patch for patches in found for patch in patches]


def patches_of_scan(root: Path, detail_px: int, boxes: pd.DataFrame) -> list[Patch]:
    whitened = whiten(read_image(root / boxes.path.iloc[0]))
    return [_patch(whitened, box, detail_px) for box in boxes.itertuples()]


def _patch(whitened: np.ndarray, box: Any, detail_px: int) -> Patch:
    height, width = whitened.shape[:2]
    xyxy = np.array([box.x1, box.y1, box.x2, box.y2])
    margin = MARGIN_SHARE * (xyxy[2:] - xyxy[:2]) + MARGIN_PX * detail_px
    x1, y1 = np.maximum(xyxy[:2] - margin, 0).astype(int)
    x2, y2 = np.ceil(xyxy[2:] + margin).astype(int)
    mask = decode_mask(box.mask, width, height)[y1:y2, x1:x2].copy() if isinstance(box.mask, str) else None
    pixels = whitened[y1:y2, x1:x2].copy()
    return Patch(box.label, box.path, box.hash, box.group, pixels, xyxy - [x1, y1, x1, y1], mask, detail_px)


def one_scan_a_bag(manifest: Manifest, bags: int) -> Iterator[np.ndarray]:
    """Whitened and cropped."""

    def read(path: str) -> np.ndarray:
        whitened = whiten(read_image(manifest.root / path))
        x1, y1, x2, y2 = find_crop(whitened)
        return whitened[y1:y2, x1:x2]

    scans = manifest.scans.sort_values("hash").drop_duplicates("group").head(bags)
    return map_in_threads(read, list(scans.path), "Reading bags")
