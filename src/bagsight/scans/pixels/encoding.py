"""An image in memory as a file, so that it takes the same way to the network as any other scan."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from .decoding import MAX_IMAGE_BYTES, SEVERAL_FRAMES, UnreadableImage, read_image_bytes, require_pixel_limit

AnyImage = str | os.PathLike | bytes | bytearray | memoryview | Image.Image | np.ndarray
_NOT_IN_PNG = ("CMYK", "YCbCr", "HSV", "RGBX")


def as_file(image: AnyImage) -> bytes:
    if isinstance(image, str | os.PathLike):
        return read_image_bytes(Path(image))
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if isinstance(image, np.ndarray):
        return _as_png(_from_array(image))
    if isinstance(image, Image.Image):
        return _as_png(image)
    raise TypeError(f"An image must be a path, bytes, a Pillow image or an RGB array, not {type(image).__name__}.")


def _from_array(pixels: np.ndarray) -> Image.Image:
    is_rgb = pixels.ndim == 3 and pixels.shape[2] in (3, 4) and pixels.dtype == np.uint8
    if not pixels.size or not (is_rgb or (pixels.ndim == 2 and pixels.dtype in (np.uint8, np.uint16))):
        raise UnreadableImage(
            f"it is {pixels.dtype} with the shape {pixels.shape}; give uint8 RGB as (height, width, 3), or uint8 or "
            "uint16 grey as (height, width)"
        )
    return Image.fromarray(pixels)


def _as_png(image: Image.Image) -> bytes:
    require_pixel_limit(image)
    if getattr(image, "is_animated", False):
        raise UnreadableImage(SEVERAL_FRAMES)
    # Compressing takes as long as the network does, so it is only for what would pass the limit on a file's size.
    file, level = io.BytesIO(), int(5 * image.width * image.height > MAX_IMAGE_BYTES)
    try:
        upright = ImageOps.exif_transpose(image)
        (upright.convert("RGB") if image.mode in _NOT_IN_PNG else upright).save(file, "PNG", compress_level=level)
    except (OSError, ValueError) as error:
        raise UnreadableImage(f"its pixels cannot be read ({error})") from error
    return file.getvalue()
