"""Threat image projection. Matter adds up, so a threat darkens what is behind it, and hides none of it."""

import cv2
import numpy as np

from .colour_table import ColourTable
from .matter import TOTAL, to_matter


def project(
    whitened: np.ndarray, matter: np.ndarray, colours: ColourTable, noise: np.ndarray | float = 0
) -> np.ndarray:
    """The pixels that the scanner would show with `matter` in the beam too. `noise` is added to the brightness."""
    behind = to_matter(whitened)
    both = behind + matter
    # The table gives a colour's mean. What the scan had beyond that stays, as far as it still shows through.
    showing = (behind[..., TOTAL] + 1e-4) / (both[..., TOTAL] + 1e-4)
    beyond = cv2.subtract(whitened, colours.paint(behind), dtype=cv2.CV_32F) * cv2.merge([showing] * 3)
    projected = cv2.add(colours.paint(both), beyond + np.atleast_3d(np.float32(noise)), dtype=cv2.CV_8U)
    # One channel may rise, as steel turns orange matter blue. The brightness must not.
    darker = cv2.cvtColor(projected, cv2.COLOR_RGB2GRAY) <= cv2.cvtColor(whitened, cv2.COLOR_RGB2GRAY)
    return cv2.copyTo(projected, (darker & (matter[..., TOTAL] > 1e-3)).view(np.uint8), whitened.copy())
