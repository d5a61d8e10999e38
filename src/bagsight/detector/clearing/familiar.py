"""What a model knows of its scanners and its threats, and whether a scan fits that."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import permutations
from typing import Any

import numpy as np

from ...scans.pixels.palette import COLOURS, LEVELS
from .opacity import Opacity
from .traits import Traits


class Kind(IntEnum):
    """Of an altered copy."""

    AS_GOOD = 0
    SHRUNK = 1
    ENLARGED = 2
    SQUEEZED = 3
    STRETCHED = 4
    NOISY = 5


# From these log odds, a scan is about three times likelier to be an altered copy than an original.
DOUBT = 1.0
# Small ordinary bags now and then look like these kinds. So a doubt earns a second look, at zooms that undo the kind.
UNDOING = {Kind.SHRUNK: [(2, 2)], Kind.SQUEEZED: [(2, 1), (1, 2)]}
_CHANNEL_ORDERS = np.array(
    [np.arange(COLOURS).reshape([LEVELS] * 3).transpose(axes).ravel() for axes in permutations(range(3))]
)


@dataclass(frozen=True, eq=False)
class GrainCheck:
    """A perceptron with one hidden layer, which tells the training scans from rescaled or noisy copies of them."""

    # The last row of each is the bias.
    hidden: np.ndarray
    output: np.ndarray
    limits: np.ndarray

    def log_odds(self, grain: np.ndarray) -> np.ndarray:
        """For each kind of copy, that the scan is one and not an original."""
        return np.maximum(grain @ self.hidden[:-1] + self.hidden[-1], 0) @ self.output[:-1] + self.output[-1]

    def passes(self, grain: np.ndarray) -> bool:
        return bool((self.log_odds(grain) <= self.limits).all())

    def zooms_in_doubt(self, grain: np.ndarray) -> list[tuple[int, int]]:
        odds = self.log_odds(grain)
        return [zoom for kind, zooms in UNDOING.items() if odds[kind - 1] > DOUBT for zoom in zooms]


@dataclass(frozen=True, eq=False)
class Familiar:
    longest_threat_px: float
    opacity: Opacity
    # Of each of the traits' levels.
    lowest: np.ndarray
    highest: np.ndarray
    # Typical looks, and how far from the nearest a scan may be.
    looks: np.ndarray
    look_limit: float
    # How much better it may fit with its channels in another order.
    swap_limit: float
    grain: GrainCheck

    def knows(self, traits: Traits) -> bool:
        in_range = ((self.lowest <= traits.levels) & (traits.levels <= self.highest)).all()
        return bool(in_range) and self.knows_look(traits.look) and self.grain.passes(traits.grain)

    def knows_air(self, level: int) -> bool:
        return bool(level >= self.lowest[0])

    def knows_look(self, look: np.ndarray) -> bool:
        distance, gain = look_misfit(look, self.looks)
        return distance <= self.look_limit and gain <= self.swap_limit

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Familiar":
        parts: dict[str, Any] = {
            "opacity": Opacity(**values["opacity"]),
            "grain": GrainCheck(**_arrays(values["grain"])),
        }
        return cls(**_arrays(values) | parts)


def look_misfit(look: np.ndarray, typical: np.ndarray) -> tuple[float, float]:
    """The distance to the nearest typical look, and how much swapping channels, such as BGR for RGB, shortens it."""
    as_is, *swapped = (look[_CHANNEL_ORDERS] @ typical.T).max(axis=1).tolist()
    return 1 - as_is, max(swapped) - as_is


def _arrays(values: dict[str, Any]) -> dict[str, Any]:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in values.items()}
