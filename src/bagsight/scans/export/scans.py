"""One scan as it is exported: its file, boxes and masks, cropped together on request."""

import io
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from PIL import ExifTags, Image

from ...errors import BagsightError
from ...labels import class_name_for
from ..boxes import XYXY, clip_boxes
from ..conversions import is_deep_colour_png
from ..manifest import BENIGN, CROP_COLUMNS
from ..masks import decode_mask, encode_mask
from ..pixels.decoding import UnreadableImage, decode_image, read_image_bytes
from ..pixels.measuring import content_hash, pixel_hash


@dataclass(frozen=True)
class ExportedBox:
    label: str
    xyxy: list[float]
    mask: str | None


@dataclass(frozen=True)
class ExportedScan:
    # Under benign/ for a benign scan: in COCO and VOC, nothing else would tell it from an unlabelled one.
    name: PurePosixPath
    original: str
    split: str
    group: str
    width: int
    height: int
    boxes: list[ExportedBox]
    pixel_hash: str
    is_benign: bool


def export_scan(
    root: Path, scan: Any, stem: str, boxes: pd.DataFrame, crop: bool, plain_jpeg: bool = False
) -> tuple[ExportedScan, bytes]:
    try:
        data = read_image_bytes(root / scan.path)
    except UnreadableImage as error:
        raise BagsightError(f"{root / scan.path}: {error}") from error
    if content_hash(data) != scan.hash:
        raise BagsightError(f"{root / scan.path} has changed since it was read. Run `dvc repro split` first.")
    xyxy, masks = boxes[XYXY].to_numpy(), [mask if isinstance(mask, str) else None for mask in boxes["mask"]]
    x1, y1, x2, y2 = _crop_around(scan, xyxy) if crop else (0, 0, scan.width, scan.height)
    suffix, pixels = _portable_suffix(data), scan.pixel_hash
    if plain_jpeg:
        stem = re.sub(r"[\s#%]", lambda sign: quote(sign[0]), stem)
    if suffix is None or (plain_jpeg and suffix != ".jpg") or (x2 - x1, y2 - y1) != (scan.width, scan.height):
        data, suffix = _encoded(decode_image(data)[y1:y2, x1:x2], plain_jpeg)
        pixels = pixel_hash(decode_image(data))
        masks = [mask and encode_mask(decode_mask(mask, scan.width, scan.height)[y1:y2, x1:x2]) for mask in masks]
    moved = clip_boxes(xyxy - [x1, y1, x1, y1], x2 - x1, y2 - y1).round(3).tolist()
    is_benign = scan.status == BENIGN
    name = PurePosixPath("benign" if is_benign else "", stem + suffix)
    exported = [ExportedBox(*each) for each in zip(boxes.label, moved, masks, strict=True)]
    return ExportedScan(name, scan.path, scan.split, scan.group, x2 - x1, y2 - y1, exported, pixels, is_benign), data


def _encoded(rgb: np.ndarray, as_jpeg: bool) -> tuple[bytes, str]:
    file = io.BytesIO()
    if as_jpeg:
        # Colour tells the material, so it keeps its full resolution.
        Image.fromarray(rgb).save(file, "jpeg", quality=100, subsampling=0)
    else:
        Image.fromarray(rgb).save(file, "png", compress_level=3)
    return file.getvalue(), ".jpg" if as_jpeg else ".png"


def _crop_around(scan: Any, xyxy: np.ndarray) -> tuple[int, int, int, int]:
    """The detector's crop, widened where it would cut a box."""
    corners = np.vstack([[getattr(scan, column) for column in CROP_COLUMNS], xyxy])
    x1, y1 = np.floor(corners[:, :2].min(axis=0)).astype(int).tolist()
    x2, y2 = np.ceil(corners[:, 2:].max(axis=0)).astype(int).tolist()
    return x1, y1, x2, y2


def _portable_suffix(data: bytes) -> str | None:
    """None for a file that other tools would decode differently: turned by EXIF, 16-bit or transparent."""
    if is_deep_colour_png(data):
        return None
    with Image.open(io.BytesIO(data)) as image:
        plain = image.mode in ("RGB", "L") and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        return {"JPEG": ".jpg", "PNG": ".png"}.get(str(image.format)) if plain else None


def write_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def write_mask_files(scan: ExportedScan, out: Path) -> None:
    for number, box in enumerate(scan.boxes):
        if box.mask:
            (out / "Masks").mkdir(exist_ok=True)
            name = f"{scan.name.stem}_{class_name_for(box.label)}_{number:02}.png"
            Image.fromarray(decode_mask(box.mask, scan.width, scan.height)).save(out / "Masks" / name)
