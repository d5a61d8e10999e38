"""From an image file to 8-bit RGB pixels, the same way for training, evaluation and serving."""

import io
import mimetypes
import re
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION

from ...errors import BagsightError
from .bit_depth import to_8_bits

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"})
IMAGE_FORMATS = "JPEG, PNG, BMP, TIFF or WebP"
MAX_IMAGE_BYTES = 32_000_000
MAX_IMAGE_PIXELS = 25_000_000
TOO_MANY_BYTES = f"the file is larger than the limit of {MAX_IMAGE_BYTES // 10**6} MB"
SEVERAL_FRAMES = "it has several pages or frames; save each view as a file of its own"
_TOO_MANY_PIXELS = f"the image is larger than the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels"
_PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_PNG_DEPTH_AT = 24
_JPEG_END = b"\xff\xd9"
_DICOM_MARK_AT = 128
# JPEG, PNG, BMP, TIFF and WebP; then GIF, JPEG 2000, Netpbm, HEIF or AVIF, and DICOM or DICOS.
_IMAGE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|BM.{4}\0{4}|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP"
    rb"|GIF8[79]a|.{4}jP  |P[56]\s+[\d#]|.{4}ftyp(hei|mif|avi)|.{%d}DICM" % _DICOM_MARK_AT,
    re.DOTALL,
)

# Pillow only warns of sizes that are refused below.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadableImage(BagsightError):
    """The message is the cause alone; the caller knows what the image is called."""


def read_image_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise UnreadableImage(TOO_MANY_BYTES)
        return path.read_bytes()
    except OSError as error:
        raise UnreadableImage(f"the file cannot be opened ({error.strerror})") from error


def looks_like_image(path: Path) -> bool:
    """By its first bytes or its suffix, also in a format that cannot be read."""
    if path.suffix.lower() in IMAGE_SUFFIXES or (mimetypes.guess_type(path.name)[0] or "").startswith("image/"):
        return True
    try:
        # A pipe or a device would never end.
        with path.open("rb") if path.is_file() else io.BytesIO() as file:
            return bool(_IMAGE_START.match(file.read(_DICOM_MARK_AT + 4)))
    except OSError:
        # It may be one, and reading it gives the cause.
        return True


def read_image(path: Path) -> np.ndarray:
    try:
        return decode_image(read_image_bytes(path))
    except UnreadableImage as error:
        raise BagsightError(f"{path}: {error}") from error


def decode_image(data: bytes, first_frame: bool = False) -> np.ndarray:
    """Pixels as (height, width, 3) uint8, turned as a viewer shows them.

    `first_frame` is for camera photos, whose further frames are previews. A scan's may show a threat.
    """
    if not data:
        raise UnreadableImage("the file is empty")
    if len(data) > MAX_IMAGE_BYTES:
        raise UnreadableImage(TOO_MANY_BYTES)
    try:
        with Image.open(io.BytesIO(data), formats=_PILLOW_FORMATS) as image:
            require_pixel_limit(image)
            if getattr(image, "is_animated", False) and not first_frame:
                raise UnreadableImage(SEVERAL_FRAMES)
            if image.format == "JPEG" and _ends_early(image, data):
                raise UnreadableImage("the image is cut off: its data ends before its last row")
            ImageOps.exif_transpose(image, in_place=True)
            return _to_rgb(image, data)
    except UnidentifiedImageError as error:
        raise UnreadableImage(f"it is not a {IMAGE_FORMATS} image, or its header is cut off") from error
    except Image.DecompressionBombError as error:
        raise UnreadableImage(_TOO_MANY_PIXELS) from error
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, cv2.error) as error:
        raise UnreadableImage(f"the image is cut off or corrupt ({error})") from error


def require_pixel_limit(image: Image.Image) -> None:
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise UnreadableImage(f"{_TOO_MANY_PIXELS} ({image.width} x {image.height})")


def _ends_early(jpeg: Image.Image, data: bytes) -> bool:
    """At an early end marker, libjpeg paints the rest mid-grey. Only then does more data change the picture."""
    if set(jpeg.crop((jpeg.width - 1, jpeg.height - 1, *jpeg.size)).tobytes()) != {128}:
        return False
    body, end, trailer = data.rpartition(_JPEG_END)
    with Image.open(io.BytesIO(body + bytes(range(255)) * 8 + end + trailer if end else data)) as longer:
        return longer.tobytes() != jpeg.tobytes()


def _to_rgb(image: Image.Image, data: bytes) -> np.ndarray:
    tags = getattr(image, "tag_v2", {})
    if image.mode == "F" or image.mode.startswith("I"):
        return _deep_grey_to_rgb(np.asarray(image), white_is_zero=tags.get(PHOTOMETRIC_INTERPRETATION) == 0)
    bits = data[_PNG_DEPTH_AT] if image.format == "PNG" else max(tags.get(BITSPERSAMPLE, [8]))
    if bits > 8:
        image = _with_deep_colours(image, data)
    if image.has_transparency_data:
        air = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(air, image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _deep_grey_to_rgb(levels: np.ndarray, white_is_zero: bool) -> np.ndarray:
    if levels.dtype.kind == "f" or levels.min() < 0 or levels.max() > 0xFFFF:
        raise UnreadableImage("its pixels are not 8-bit or 16-bit whole numbers")
    return np.repeat(to_8_bits(levels.astype(np.uint16), white_is_zero)[:, :, None], 3, axis=2)


def _with_deep_colours(image: Image.Image, data: bytes) -> Image.Image:
    """Pillow keeps only the high byte of 16-bit colours, in which a 12-bit scan is nearly black."""
    levels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
    if levels is None or levels.dtype != np.uint16 or levels.shape[1::-1] != image.size:
        raise UnreadableImage("its 16-bit colours are stored in a way that cannot be read; save it as a PNG")
    deep = Image.fromarray(to_8_bits(levels))
    if image.mode == "RGBA":
        deep.putalpha(image.getchannel("A"))
    return deep
