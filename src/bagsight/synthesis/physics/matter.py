"""What a scan's colours say about the matter in the beam.

Scanners paint from a look-up table: brightness shows the attenuation, and hue the material. Colours therefore neither
multiply nor divide. Matter does add up. It has two channels: the attenuation, and the part of it that is metal's.
"""

import cv2
import numpy as np

TOTAL, METAL = 0, 1
# Displays compress the dense end, so that a gun behind a laptop is not simply black.
DISPLAY_EXPONENT = 1.5
# Keeps the logarithm of black finite.
BLACK_LEVEL = 12.0
# Orange, green, teal and blue as angles in the Cb-Cr plane, counted from magenta, which no scanner uses.
# The shares are those at which steel threats on organic matter show these hues in SIXray.
_HUES, _METAL_SHARES = [93, 177, 245, 262], [0, 0.55, 0.86, 1]
_MAGENTA = 50
# A colour this far from grey is believed as much as the guess that dark matter is metal.
_WEAK_CHROMA = 5.0

_DARKNESS = -np.log((np.arange(256, dtype=np.float32) + BLACK_LEVEL) / (255 + BLACK_LEVEL))
_TOTAL, _SHARE_OF_GREY = np.maximum(_DARKNESS, 0) ** DISPLAY_EXPONENT, _DARKNESS.clip(0, 1)
_cr, _cb = np.mgrid[-128:128, -128:128].astype(np.float32).reshape(2, -1)
_SHARE_OF_HUE = np.interp((np.degrees(np.arctan2(_cr, _cb)) - _MAGENTA) % 360, _HUES, _METAL_SHARES).astype(np.float32)
_TRUST_IN_HUE = (_cr**2 + _cb**2) / (_cr**2 + _cb**2 + _WEAK_CHROMA**2)


def to_matter(whitened: np.ndarray) -> np.ndarray:
    """(height, width, 2) float32. Air is 0."""
    luma, cr, cb = cv2.split(cv2.cvtColor(whitened, cv2.COLOR_RGB2YCrCb))
    hue = (cr.astype(np.uint16) * np.uint16(256) + cb).astype(np.intp)
    total, share = cv2.LUT(luma, _TOTAL), cv2.LUT(luma, _SHARE_OF_GREY)
    share += _TRUST_IN_HUE.take(hue) * (_SHARE_OF_HUE.take(hue) - share)
    return cv2.merge([total, total * share])


def from_darkness(dark: np.ndarray, share: np.ndarray) -> np.ndarray:
    total = np.maximum(dark, 0) ** DISPLAY_EXPONENT
    return np.stack([total, total * share], axis=-1).astype(np.float32, copy=False)


def darkness(matter: np.ndarray) -> np.ndarray:
    """Attenuation as the display shows it: minus the logarithm of brightness."""
    return np.maximum(matter[..., TOTAL], 0) ** (1 / DISPLAY_EXPONENT)


def metal_share(matter: np.ndarray) -> np.ndarray:
    return (matter[..., METAL] / np.maximum(matter[..., TOTAL], 1e-6)).clip(0, 1)


def luma_of(matter: np.ndarray) -> np.ndarray:
    return np.maximum((255 + BLACK_LEVEL) * np.exp(-darkness(matter)) - BLACK_LEVEL, 0)
