"""A sprite is one object alone on white, in the scanner's colours, at its true size and with its long axis level."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from ..scans.manifest import table

# The label and the folder of objects that are no threat. No class can have this name.
HARMLESS = "harmless-objects"
WHITE = (255, 255, 255)
# A pixel belongs to the object when it takes this share of a colour channel.
MATTER = 0.15
INDEX_FILE = "sprites.parquet"
INDEX_COLUMNS = {
    **dict.fromkeys(["file", "label", "source", "from_scan", "from_photo"], "str"),
    "length_px": "int32",
    "box_px": "float32",
}


@dataclass(frozen=True)
class Sprite:
    pixels: np.ndarray
    label: str
    source: str
    # The diagonal of the box that a person drew, or would draw, around it.
    box_px: float
    # Hashes.
    from_scan: str | None = None
    from_photo: str | None = None


def matter_mask(pixels: np.ndarray) -> np.ndarray:
    return np.minimum(np.minimum(pixels[..., 0], pixels[..., 1]), pixels[..., 2]) < 255 * (1 - MATTER)


def own_darkness(dark: np.ndarray) -> float:
    """One figure for the darkness of an object's pixels. It lies above the median, as the rim is always faint."""
    return float(np.percentile(dark, 65))


def slenderness(pixels: np.ndarray) -> float:
    return pixels.shape[1] / pixels.shape[0]


def trim(pixels: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect(matter_mask(pixels).astype(np.uint8))
    return pixels[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]


def resized(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width < pixels.shape[1]
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def greyed(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def turn(pixels: np.ndarray, degrees: float, zoom: float = 1.0) -> np.ndarray:
    """Anticlockwise, on a canvas that fits."""
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, zoom)
    size = (np.abs(matrix[:, :2]) @ [width, height]).astype(int) + 6
    matrix[:, 2] += (size - np.array([width, height])) / 2
    return trim(cv2.warpAffine(pixels, matrix, size.tolist(), flags=cv2.INTER_CUBIC, borderValue=WHITE))


def save_sprites(folder: Path, sprites: list[Sprite]) -> None:
    rows = []
    for number, sprite in enumerate(sprites):
        file = f"{sprite.label}/{number:05}.png"
        (folder / sprite.label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(sprite.pixels).save(folder / file, compress_level=3)
        rows.append({**vars(sprite), "file": file, "length_px": sprite.pixels.shape[1]})
    folder.mkdir(exist_ok=True)
    table(rows, INDEX_COLUMNS).to_parquet(folder / INDEX_FILE, index=False)


def load_index(folder: Path) -> pd.DataFrame:
    """With `file` as a path from the working directory."""
    index = pd.read_parquet(folder / INDEX_FILE)
    return index.assign(file=f"{folder.as_posix()}/" + index.file)


def load_sprites(folder: Path, label: str) -> list[Sprite]:
    rows = load_index(folder).query("label == @label").to_dict("records")
    return [Sprite(read_pixels(row["file"]), label, row["source"], row["box_px"], row["from_scan"]) for row in rows]


def read_pixels(file: str | Path) -> np.ndarray:
    with Image.open(file) as image:
        return np.array(image)
