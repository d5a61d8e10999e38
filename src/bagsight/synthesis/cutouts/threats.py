"""From labelled boxes to clean cut-outs: by the user's mask where there is one, and else by the segmenter's."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pandas as pd

from ...progress import track
from ...scans.boxes import diagonals
from ...sources import REAL
from ..physics.colour_table import ColourTable
from ..physics.matter import darkness, to_matter
from ..sprites import Sprite, matter_mask
from .alignment import face_one_way, level
from .background_removal import remove_background
from .cutout_quality import DOUBTFUL, OCCLUDED, CutoutQuality, assess_cutout
from .patches import Patch
from .segmentation.segmenter import FoundMask

KEPT, RESCAN = "kept", "another scan of its bag is used"
MAX_MASK_SHIFT_PX = 5
# More scans of a bag give more chances of a clean view.
SCANS_TRIED_PER_BAG = 6


@dataclass(frozen=True)
class _Attempt:
    patch: Patch
    quality: CutoutQuality
    pixels: np.ndarray | None = None


def choose_boxes(boxes: pd.DataFrame, max_per_class: int) -> pd.DataFrame:
    """Every bag's first scan before any bag's second."""
    scans = boxes[["label", "group", "hash"]].drop_duplicates()
    scans["turn"] = scans.groupby(["label", "group"]).cumcount()
    ranked = boxes.merge(scans[scans.turn < SCANS_TRIED_PER_BAG]).sort_values(["turn", "hash"], kind="stable")
    return ranked.groupby("label").head(max_per_class)


def cut_out(
    patches: list[Patch], find: Callable[[Patch], FoundMask], colours: ColourTable
) -> tuple[list[Sprite], pd.DataFrame]:
    """The cut-outs, and what became of each box."""
    attempts = [_attempt(patch, find, colours) for patch in track(patches, "Cutting out threats", len(patches))]
    attempts = _without_heaps(attempts)
    kept = _one_scan_a_bag(attempts)
    sprites: list[Sprite] = []
    for label in sorted({attempts[index].patch.label for index in kept}):
        ours = [_sprite(attempts[index]) for index in kept if attempts[index].patch.label == label]
        facing = face_one_way([sprite.pixels for sprite in ours])
        sprites += [replace(sprite, pixels=pixels) for sprite, pixels in zip(ours, facing, strict=True)]
    fates = [
        (a.patch.path, a.patch.label, "found" if a.patch.mask is None else "supplied", a.quality.objection or RESCAN)
        for a in attempts
    ]
    table = pd.DataFrame(fates, columns=["path", "label", "mask", "fate"])
    table.loc[kept, "fate"] = KEPT
    return sprites, table


def _attempt(patch: Patch, find: Callable[[Patch], FoundMask], colours: ColourTable) -> _Attempt:
    matter = to_matter(patch.whitened)
    found = find(patch) if patch.mask is None else FoundMask(nudged(patch.mask, matter, patch.detail_px), 1.0)
    isolated = remove_background(matter, found.mask, patch.detail_px)
    if isolated is None or not matter_mask(pixels := colours.paint(isolated.matter)).any():
        return _Attempt(patch, CutoutQuality(np.inf, DOUBTFUL))
    quality = assess_cutout(isolated, patch.xyxy, found.agreement)
    return _Attempt(patch, quality, None if quality.objection else level(pixels))


def nudged(mask: np.ndarray, matter: np.ndarray, detail_px: int) -> np.ndarray:
    """Supplied masks are often a few pixels off. This moves one to where it covers the most matter."""
    dark, reach = darkness(matter), MAX_MASK_SHIFT_PX * detail_px
    covered = cv2.matchTemplate(np.pad(dark, reach), mask.astype(np.float32), cv2.TM_CCORR)
    # Of equally good places, the nearest.
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    best = (covered * (1 - 0.002 * np.hypot(down, across))).argmax()
    shift = np.array([[1.0, 0, across.flat[best]], [0, 1, down.flat[best]]])
    return cv2.warpAffine(mask.astype(np.uint8), shift, mask.shape[::-1], flags=cv2.INTER_NEAREST).astype(bool)


def _without_heaps(attempts: list[_Attempt]) -> list[_Attempt]:
    """What lies on a threat only adds to its bulk. So the far too bulky of a class, by Tukey's fence, are occluded."""
    rows = [
        (index, each.patch.label, each.patch.bag, matter_mask(each.pixels).sum() / each.pixels.shape[1] ** 2)
        for index, each in enumerate(attempts)
        if each.pixels is not None
    ]
    heaps: set[int] = set()
    for _, of_class in pd.DataFrame(rows, columns=["attempt", "label", "bag", "bulk"]).groupby("label"):
        low, high = of_class.groupby("bag").bulk.median().quantile([0.25, 0.75])
        heaps |= set(of_class.attempt[of_class.bulk > high + max(1.5 * (high - low), 0.3 * high)])
    return [
        _Attempt(a.patch, CutoutQuality(a.quality.doubt, OCCLUDED)) if n in heaps else a for n, a in enumerate(attempts)
    ]


def _one_scan_a_bag(attempts: list[_Attempt]) -> list[int]:
    """For each class in each bag, the scan that gives the most cut-outs, and then the cleanest."""
    scans: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, attempt in enumerate(attempts):
        if not attempt.quality.objection:
            scans[attempt.patch.bag, attempt.patch.label][attempt.patch.scan_hash].append(index)

    def rank(indices: list[int]) -> tuple[int, float]:
        return -len(indices), sum(attempts[index].quality.doubt for index in indices)

    return sorted(index for of_bag in scans.values() for index in min(of_bag.values(), key=rank))


def _sprite(attempt: _Attempt) -> Sprite:
    assert attempt.pixels is not None
    patch = attempt.patch
    return Sprite(attempt.pixels, patch.label, REAL, float(diagonals(patch.xyxy)), patch.scan_hash)
