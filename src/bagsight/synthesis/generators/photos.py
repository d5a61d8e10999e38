"""Camera photos as a scrape leaves them, to single objects on white (section 4.3)."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.ndimage import binary_fill_holes

from ...parallel import map_in_threads
from ...scans.pixels.decoding import UnreadableImage, decode_image, read_image_bytes
from ..cutouts.alignment import level
from ..morphology import disc_kernel, grown, largest_piece, raggedness

WORKING_PX = 384
MIN_LENGTH_PX = 56
RIM_PX = 3
# Colour distances, in Lab with 8 bits a channel.
PLAIN, STANDS_OUT = 7.0, 14.0
PLAIN_RIM = 0.8
MAX_OBJECTS = 12
MAX_RAGGEDNESS = 1.45
# Polished steel is as white as the paper behind it, so an object's tones end here.
BRIGHTEST = 190


class UnusablePhoto(Exception):
    """The message is the reason."""


@dataclass(frozen=True)
class PhotoObject:
    pixels: np.ndarray
    photo_hash: str


def read_objects(
    root: Path, photos: pd.DataFrame, choose: Callable[[list[np.ndarray]], list[np.ndarray]] = list
) -> tuple[list[PhotoObject], pd.DataFrame]:
    """The objects with their long axes level, and the photos that were left out, each with its reason.

    `choose` gets a photo's objects. It may change them, drop some, or raise UnusablePhoto.
    """
    photos = photos.sort_values(["hash", "path"])
    first_with = dict(zip(photos.hash[::-1], photos.path[::-1], strict=True))

    def read(photo: tuple[str, str]) -> list[PhotoObject] | str:
        path, photo_hash = photo
        try:
            rgb = decode_image(read_image_bytes(root / path), first_frame=True)
            if first_with[photo_hash] != path:
                return f"it is a copy of {first_with[photo_hash]}"
            return [PhotoObject(pixels, photo_hash) for pixels in choose(list(map(level, isolate_objects(rgb))))]
        except (UnreadableImage, UnusablePhoto) as error:
            return str(error)

    results = list(map_in_threads(read, list(zip(photos.path, photos.hash, strict=True)), "Preparing photos"))
    left_out = [(path, each) for path, each in zip(photos.path, results, strict=True) if isinstance(each, str)]
    objects = [found for each in results if not isinstance(each, str) for found in each]
    return objects, pd.DataFrame(sorted(left_out), columns=["path", "reason"])


def isolate_objects(rgb: np.ndarray) -> list[np.ndarray]:
    """Each object that lies free on the photo's plain background, alone on white."""
    zoom = WORKING_PX / max(rgb.shape[:2])
    if min(rgb.shape[:2]) * min(zoom, 1) < 4 * RIM_PX or max(rgb.shape[:2]) < MIN_LENGTH_PX:
        raise UnusablePhoto(f"it is too small or too narrow ({rgb.shape[1]} x {rgb.shape[0]} px)")
    rgb = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    distance = _distance_from_background(rgb)
    masks = _objects(distance, MIN_LENGTH_PX * max(zoom, 1))
    toned = 20 + rgb.astype(np.float32) * ((BRIGHTEST - 20) / 255)
    alphas = [cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.8)[..., None] for mask in masks]
    return [np.rint(255 + alpha * (toned - 255)).astype(np.uint8) for alpha in alphas]


def _distance_from_background(rgb: np.ndarray) -> np.ndarray:
    """The background is a smooth fit to the photo's rim, so that a lamp's fall-off counts as plain."""
    lab = cv2.cvtColor(cv2.GaussianBlur(rgb, (0, 0), 0.8), cv2.COLOR_RGB2LAB).astype(np.float32)
    height, width = lab.shape[:2]
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    terms = np.stack([np.ones_like(x), x, y, x * y, x**2 - y**2], axis=-1)
    rim = np.ones((height, width), bool)
    rim[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX] = False
    distance = np.linalg.norm(lab - np.median(lab[rim], axis=0), axis=2)
    for _ in range(3):
        plain = rim & (distance <= max(np.percentile(distance[rim], 70), PLAIN))
        distance = np.linalg.norm(lab - terms @ np.linalg.lstsq(terms[plain], lab[plain])[0], axis=2)
    if (distance[rim] <= PLAIN).mean() < PLAIN_RIM:
        raise UnusablePhoto("its background is not plain")
    return distance


def _is_lettering(piece: np.ndarray, distance: np.ndarray) -> bool:
    """Print falls into many small marks. Most of an object's stays joined, even where it is polished."""
    marks = piece & (distance >= np.percentile(distance[piece], 90) / 2)
    return bool(largest_piece(marks).sum() < marks.sum() / 4)


def _objects(distance: np.ndarray, min_length_px: float) -> list[np.ndarray]:
    # A shadow is faint and has no edge. A bright blade is as faint, but has one.
    edges = cv2.Canny(distance.clip(0, 255).astype(np.uint8), 25, 50) > 0
    outlined = cv2.morphologyEx((edges | (distance > 3 * STANDS_OUT)).astype(np.uint8), cv2.MORPH_CLOSE, disc_kernel(2))
    filled = binary_fill_holes(outlined)
    # A trigger guard's hole is the background again. A highlight is too thin to survive the opening.
    holes = cv2.morphologyEx((filled & (distance < PLAIN)).astype(np.uint8), cv2.MORPH_OPEN, disc_kernel(5)).astype(
        bool
    )
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(filled.astype(np.uint8), cv2.MORPH_OPEN, disc_kernel(2))
    )
    lengths = np.hypot(stats[1:, cv2.CC_STAT_WIDTH], stats[1:, cv2.CC_STAT_HEIGHT])
    if count < 2:
        raise UnusablePhoto("nothing stands out from its background")
    if lengths.max() < min_length_px:
        raise UnusablePhoto(f"its objects are under {MIN_LENGTH_PX} px long")

    masks, reasons = [], []
    for index in np.argsort(-lengths)[:MAX_OBJECTS]:
        if lengths[index] < max(min_length_px, lengths.max() / 2):
            break
        piece = pieces == index + 1
        at_frame = sum(int(side.sum()) for side in (piece[0], piece[-1], piece[:, 0], piece[:, -1]))
        if at_frame > 0.15 * lengths[index]:
            reasons.append("the frame cuts its object off")
        elif holes[piece].mean() > 0.3:
            reasons.append("it is an outline drawing, or its object has the background's colour")
        elif raggedness(piece, lengths[index] / 50) > MAX_RAGGEDNESS or _is_lettering(piece, distance):
            reasons.append("it shows text, or a tangle of objects")
        else:
            masks.append(piece & ~(grown(holes, 2) & (distance < 2 * STANDS_OUT)))
    if not masks:
        raise UnusablePhoto(reasons[0])
    return masks
