"""Boxes drawn on scans, and grids of pictures."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from ...files import write_bytes
from ..boxes import XYXY
from ..detections import CANNOT_CLEAR, Detections
from ..manifest import Manifest
from .decoding import read_image

# Scanners paint in orange, green and blue, so boxes are red.
BOX_COLOUR = (220, 0, 60)
GAP_PX = 4
# In a drawing's text chunk, so that it can be told from a file of the user's.
SIGNATURE = "Software", "bagsight"

CaptionedBoxes = Iterable[tuple[str, Sequence[float]]]


def draw_boxes(rgb: np.ndarray, boxes: CaptionedBoxes, shown_at_px: int = 900) -> Image.Image:
    add_boxes(picture := Image.fromarray(rgb), boxes, shown_at_px, BOX_COLOUR)
    return picture


def add_boxes(
    picture: Image.Image, boxes: CaptionedBoxes, shown_at_px: int, colour: tuple[int, ...], captions_below: bool = False
) -> None:
    """Lines and captions are sized to be legible with the longer side at `shown_at_px`."""
    unit = max(max(picture.size) / shown_at_px, 1)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(13 * unit)
    for caption, (x1, y1, x2, y2) in boxes:
        pen.rectangle((x1, y1, x2, y2), outline=colour, width=round(2 * unit))
        if caption:
            top = min(y2, picture.height - 15 * unit) if captions_below else max(y1 - 15 * unit, 0)
            corner = (min(x1, max(picture.width - pen.textlength(caption, font), 0)), top)
            pen.rectangle(pen.textbbox(corner, caption, font), fill="white")
            pen.text(corner, caption, colour, font)


def grid(pictures: Sequence[Image.Image | np.ndarray], columns: int, cell_px: int) -> Image.Image:
    step = cell_px + GAP_PX
    rows = max(-(-len(pictures) // columns), 1)
    sheet = Image.new("RGB", (columns * step + GAP_PX, rows * step + GAP_PX), (205, 205, 205))
    for index, picture in enumerate(pictures):
        image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
        longest = max(image.size)
        size = [max(round(side * cell_px / longest), 1) for side in image.size]
        cell = Image.new("RGB", (cell_px, cell_px), "white")
        cell.paste(image.resize((size[0], size[1])), ((cell_px - size[0]) // 2, (cell_px - size[1]) // 2))
        sheet.paste(cell, (GAP_PX + index % columns * step, GAP_PX + index // columns * step))
    return sheet


def with_boxes(manifest: Manifest, path: str, shown_at_px: int) -> Image.Image:
    boxes = manifest.boxes[manifest.boxes.path == path]
    return draw_boxes(
        read_image(manifest.root / path), zip(boxes.label, boxes[XYXY].to_numpy(), strict=True), shown_at_px
    )


def save_drawing(path: Path, rgb: np.ndarray, found: Detections) -> None:
    boxes = [(label if label.startswith(CANNOT_CLEAR) else f"{label} {score:.2f}", box) for label, score, box in found]
    file, text = io.BytesIO(), PngInfo()
    text.add_text(*SIGNATURE)
    draw_boxes(rgb, boxes).save(file, "PNG", pnginfo=text)
    write_bytes(path, file.getvalue())


def is_drawing(path: Path) -> bool:
    """Whether `save_drawing` wrote it."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return SIGNATURE in image.info.items()
    except (OSError, Image.DecompressionBombError):
        return False
