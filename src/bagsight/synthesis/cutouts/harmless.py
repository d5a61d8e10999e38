"""Metal objects cut from threat-free places. Projected like threats, they make the traces of that say less."""

from functools import partial

import cv2
import numpy as np

from ...parallel import map_in_threads
from ...scans.boxes import XYXY, diagonals, touching
from ...scans.manifest import Manifest
from ...scans.pixels.crop import whiten
from ...scans.pixels.decoding import read_image
from ...sources import REAL
from ..backgrounds import BackgroundScan, backgrounds_by_bag
from ..morphology import disc_kernel
from ..physics.colour_table import ColourTable
from ..physics.matter import METAL, darkness, to_matter
from ..sprites import HARMLESS, Sprite, matter_mask
from .alignment import level
from .background_removal import remove_background
from .cutout_quality import assess_cutout
from .patches import pixels_per_detail

# Of the darkness that metal alone would give. An object that one level joins to its neighbours is free at another.
LEVELS = (0.4, 0.7)
MARGIN_PX = 16
TRIED_PER_LEVEL = 6
KEPT_PER_SCAN = 3
BAGS = 200


def harmless_objects(split: Manifest, colours: ColourTable, threats_px: np.ndarray | None = None) -> list[Sprite]:
    """From the split's backgrounds, and about as large as its threats. `threats_px` stands in for their diagonals."""
    threats_px = diagonals(split.boxes[XYXY]) if threats_px is None else threats_px
    shortest, longest = np.percentile(threats_px, [10, 95]).tolist()
    scans = [bag[0] for bag in backgrounds_by_bag(split)[:BAGS]]
    cut = partial(
        _cut_from, lengths_px=(shortest / 2, longest), detail_px=pixels_per_detail(threats_px), colours=colours
    )
    found = map_in_threads(cut, scans, "Cutting out harmless objects")
    return [sprite for sprites in found for sprite in sprites]


def _cut_from(
    scan: BackgroundScan, lengths_px: tuple[float, float], detail_px: int, colours: ColourTable
) -> list[Sprite]:
    """The largest objects that lie free and clear of any threat, and whose length is within `lengths_px`."""
    matter, margin = to_matter(whiten(read_image(scan.file))), MARGIN_PX * detail_px
    metal = cv2.GaussianBlur(darkness(matter[..., METAL:]), (0, 0), detail_px)
    taken, sprites = np.zeros(metal.shape, bool), []
    for threshold in LEVELS:
        dense = cv2.morphologyEx((metal > threshold).astype(np.uint8), cv2.MORPH_OPEN, disc_kernel(2 * detail_px))
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(dense)
        lengths = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
        fitting = 1 + np.flatnonzero((lengths[1:] >= lengths_px[0]) & (lengths[1:] <= lengths_px[1]))
        # With the margin, since a threat's tip may reach out of its box.
        around = np.hstack([stats[fitting, :2] - margin, stats[fitting, :2] + stats[fitting, 2:4] + margin])
        fitting = fitting[~touching(around, scan.occupied)]
        for piece in fitting[np.argsort(-stats[fitting, cv2.CC_STAT_AREA], kind="stable")][:TRIED_PER_LEVEL]:
            x, y, width, height = stats[piece, :4]
            window = np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]
            mask = pieces[window] == piece
            if taken[window][mask].any() or not (isolated := remove_background(matter[window], mask, detail_px)):
                continue
            pixels = colours.paint(isolated.matter)
            if (
                not assess_cutout(isolated, np.array([0, 0, width, height]), 1.0).objection
                and matter_mask(pixels).any()
            ):
                taken[window] |= mask
                sprites.append(Sprite(level(pixels), HARMLESS, REAL, float(lengths[piece]), scan.hash))
    return sorted(sprites, key=lambda sprite: -sprite.box_px)[:KEPT_PER_SCAN]
