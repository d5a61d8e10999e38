"""One benign scan, with objects projected into it one by one."""

from dataclasses import dataclass

import numpy as np

from ..scans.crop import background_colour, whiten
from .colour_table import ColourTable
from .finish import as_sharp_as, measure_finish, missing_grain
from .matter import darkness, to_matter
from .placement import Bag
from .projection import project
from .sprites import matter_mask, turn

ANGLES_TRIED = 6
# An object's mask is where it takes about a seventh of the brightness.
VISIBLE = 0.15


@dataclass(frozen=True)
class Placed:
    pixels: np.ndarray
    x: int
    y: int


class Packing:
    def __init__(self, background: np.ndarray) -> None:
        self._background, self._whitened = background, whiten(background)
        self._bag = Bag(self._whitened)

    def place(self, sprite: np.ndarray, zoom: float, rng: np.random.Generator) -> Placed | None:
        """At any angle, either side up. None if it fits nowhere that was tried."""
        for _ in range(ANGLES_TRIED):
            turned = turn(np.ascontiguousarray(sprite[:: rng.choice([-1, 1])]), rng.uniform(0, 360), zoom)
            if matter_mask(turned).any() and (corner := self._bag.find_place(turned, rng)):
                return Placed(turned, *corner)
        return None

    def scan_with(
        self, objects: list[Placed], colours: ColourTable, rng: np.random.Generator
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """The scan, and each object's mask in it. Every other pixel is the background's own."""
        finish, colours = measure_finish(self._whitened), colours.fitted_to(self._whitened)
        air = background_colour(self._background) / 255
        scan, whitened, masks = self._background.copy(), self._whitened.copy(), []
        for each in objects:
            window = np.s_[each.y : each.y + each.pixels.shape[0], each.x : each.x + each.pixels.shape[1]]
            matter = as_sharp_as(finish, to_matter(each.pixels))
            grain = missing_grain(finish, matter, to_matter(whitened[window]), rng)
            projected = project(whitened[window], matter, colours, grain)
            changed = (projected != whitened[window]).any(axis=2)
            whitened[window], scan[window][changed] = projected, np.rint(projected[changed] * air)
            masks.append(np.zeros(whitened.shape[:2], bool))
            masks[-1][window] = darkness(matter) >= min(VISIBLE, darkness(matter).max() / 2)
        return scan, masks
