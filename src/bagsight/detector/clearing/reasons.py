"""Why a scan cannot be cleared, whatever the network finds in it."""

from dataclasses import dataclass

import numpy as np

from ...scans.detections import CANNOT_CLEAR, Detections
from ...scans.pixels.crop import Contents
from .familiar import Familiar
from .traits import SMALLEST_PX, air_level, look_at, measure_traits

BLANK, OPAQUE, UNFAMILIAR = "blank", "opaque", "unfamiliar"
# A frame whose cells differ by no more than this shows nothing, however dark it is.
BLANK_LEVELS = 3


@dataclass(frozen=True)
class Examination:
    # A row for each opaque region, and one with the whole frame for each other reason.
    reasons: Detections
    # Along x and y: those at which the network must also look before the scan is cleared.
    zooms: list[tuple[int, int]]


def is_blank(contents: Contents) -> bool:
    too_small = min(contents.whitened.shape[:2]) < SMALLEST_PX
    return too_small or not len(contents.sections) or int(np.ptp(contents.grey_cells)) <= BLANK_LEVELS


def examine(contents: Contents, familiar: Familiar | None) -> Examination:
    height, width = contents.whitened.shape[:2]
    frame, reasons, zooms = np.array([0, 0, width, height]), [], []
    if is_blank(contents):
        reasons = [(BLANK, frame)]
    elif familiar and (reasons := [(OPAQUE, box) for box in familiar.opacity.regions(contents)]):
        if not _rest_is_familiar(contents, familiar):
            reasons.append((UNFAMILIAR, frame))
    elif familiar:
        if familiar.knows(traits := measure_traits(contents)):
            zooms = familiar.grain.zooms_in_doubt(traits.grain)
        else:
            reasons = [(UNFAMILIAR, frame)]
    return Examination(Detections.from_rows([(CANNOT_CLEAR + reason, 1.0, box) for reason, box in reasons]), zooms)


def _rest_is_familiar(contents: Contents, familiar: Familiar) -> bool:
    """A plate upsets most traits, also on a known scanner. But a negative or a photo is dark for another reason."""
    seen = contents.matter & (contents.grey_cells > familiar.opacity.level)
    mostly_seen = 2 * seen.sum() > contents.matter.sum()
    return familiar.knows_air(air_level(contents)) and (not mostly_seen or familiar.knows_look(look_at(contents, seen)))
