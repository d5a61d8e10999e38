"""Altered copies of a training scan. From them, a model learns how another resolution or a noisy sensor shows."""

import io

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from .familiar import Kind

# Each with its zoom along the two axes.
_IN_TURN = (
    (Kind.SQUEEZED, (0.5, 1)),
    (Kind.ENLARGED, (2, 2)),
    (Kind.STRETCHED, (2, 1)),
    (Kind.NOISY, (1, 1)),
    (Kind.SHRUNK, (0.27, 0.27)),
    (Kind.SQUEEZED, (1, 0.5)),
    (Kind.ENLARGED, (1.7, 1.7)),
    (Kind.STRETCHED, (1, 2)),
    (Kind.NOISY, (1, 1)),
)
NOISE_LEVELS = (18, 40)
# Pillow's filters smooth as they shrink. OpenCV's are several times faster.
_SHRINKING_FILTERS = [Image.Resampling[name] for name in ("BOX", "BILINEAR", "BICUBIC", "LANCZOS", "NEAREST")]
_OTHER_FILTERS = [cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC]


def altered_copies(rgb: np.ndarray, number: int) -> list[tuple[Kind, np.ndarray]]:
    """Halving hides the most and shows the least, so every scan is halved. The other kinds go by its `number`."""
    rng = np.random.default_rng(number)
    slightly = rng.choice([1, rng.uniform(0.85, 1.15)])
    changes = [(Kind.AS_GOOD, (slightly, slightly)), (Kind.SHRUNK, (0.5, 0.5)), _IN_TURN[number % len(_IN_TURN)]]
    return [(kind, _copy(rgb, kind, zoom, rng)) for kind, zoom in changes]


def _copy(rgb: np.ndarray, kind: Kind, zoom: tuple[float, float], rng: Generator) -> np.ndarray:
    """By any filter, and often as a JPEG, so that neither is taken for the sign of a kind."""
    width, height = (max(round(side * each), 1) for side, each in zip(rgb.shape[1::-1], zoom, strict=True))
    if max(zoom) <= 0.5:
        copy = np.asarray(Image.fromarray(rgb).resize((width, height), rng.choice(_SHRINKING_FILTERS)))
    else:
        copy = cv2.resize(rgb, (width, height), interpolation=rng.choice(_OTHER_FILTERS))
    if kind == Kind.NOISY:
        noise = rng.standard_normal((height, width, rng.choice([1, 3])), np.float32)
        copy = (copy + noise * np.float32(rng.uniform(*NOISE_LEVELS))).clip(0, 255).astype(np.uint8)
    if kind == Kind.AS_GOOD or rng.random() < 0.5:
        Image.fromarray(copy).save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(70, 96)))
        copy = np.asarray(Image.open(file))
    return copy
