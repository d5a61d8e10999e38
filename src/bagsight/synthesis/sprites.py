"""A sprite is one threat alone on white, as RGB transmission, at its true size and with its long axis level."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

WHITE = (255, 255, 255)
# A pixel belongs to the threat when it takes this share of a colour channel.
MATTER = 0.15
INDEX_FILE = "sprites.parquet"
INDEX_COLUMNS = {"file": "str", "label": "str", "source": "str", "from_scan": "str", "length_px": "int32"}


def matter_mask(sprite: np.ndarray) -> np.ndarray:
    return sprite.min(axis=2) < 255 * (1 - MATTER)


def fade_outside(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """White outside the mask, with an edge as soft as a scanner's."""
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.7)[..., None]
    return np.rint(255 - alpha * (255.0 - pixels)).astype(np.uint8)


def trim(sprite: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect(matter_mask(sprite).astype(np.uint8))
    return sprite[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]


def turn(sprite: np.ndarray, degrees: float, zoom: float = 1.0) -> np.ndarray:
    """Anticlockwise, on a canvas that fits."""
    height, width = sprite.shape[:2]
    side = int(np.hypot(width, height) * zoom) + 4
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, zoom)
    matrix[:, 2] += (side - np.array([width, height])) / 2
    return trim(cv2.warpAffine(sprite, matrix, (side, side), flags=cv2.INTER_LINEAR, borderValue=WHITE))


def save_png(path: Path, pixels: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, compress_level=3)


def save_index(folder: Path, rows: list[dict[str, object]]) -> None:
    pd.DataFrame(rows, columns=list(INDEX_COLUMNS)).astype(INDEX_COLUMNS).to_parquet(folder / INDEX_FILE, index=False)


def load_index(folder: Path) -> pd.DataFrame:
    """With `file` as a path from the working directory."""
    index = pd.read_parquet(folder / INDEX_FILE)
    return index.assign(file=f"{folder.as_posix()}/" + index.file)
