"""SIXray's five classes, each with some variety."""

import numpy as np
from numpy.random import Generator

from .scanner import ALUMINIUM, ORGANIC, STEEL
from .solids import Part, bar, disc, plate, posed, ring


def gun(rng: Generator) -> list[Part]:
    barrel, grip, steel = rng.uniform(42, 58), rng.uniform(30, 40), rng.uniform(5, 10)
    handle = [(-16, 0), (0, 0), (-7, grip), (-24, grip)]
    parts = [*ring((8, 10), (9, 8), 2.5, STEEL, 4), bar((6, 4), (8, 13), 2, STEEL, 3)]
    if rng.random() < 0.6:
        magazine = bar((-9, 4), (-15, grip - 2), 8, STEEL, 3)
        return [*parts, bar((-18, 0), (barrel, 0), 12, STEEL, steel), plate(handle, ALUMINIUM, 16), magazine]
    cylinder, hammer = bar((-4, -1), (14, -1), 16, STEEL, steel + 3), bar((-10, -2), (-18, -10), 3, STEEL, 4)
    return [*parts, bar((-12, -3), (barrel, -3), 7, STEEL, steel), cylinder, hammer, plate(handle, STEEL, 3)]


def knife(rng: Generator) -> list[Part]:
    length, width, handle = rng.uniform(48, 72), rng.uniform(10, 18), rng.uniform(28, 36)
    blade = [(0, -3), (length, -3), (0.85 * length, 0.4 * width), (0.5 * length, width - 4), (0, width - 3)]
    rivets = [disc((-handle * along, 0), 1.6, STEEL, 5) for along in (0.25, 0.75)]
    tang, grip = bar((-handle, 0), (0, 0), 5, STEEL, 2), bar((-handle - 2, 0), (0, 0), 9, ORGANIC, 24)
    return [plate(blade, STEEL, rng.uniform(1.5, 3)), tang, grip, *rivets]


def wrench(rng: Generator) -> list[Part]:
    length, head, steel = rng.uniform(58, 84), rng.uniform(9, 13), rng.uniform(4, 7)
    shaft = bar((head - 2, 0), (length - 6, 0), 7, STEEL, steel)
    jaw = [disc((0, 0), head, STEEL, steel), bar((1, 0), (-head - 2, -4), head * 0.9, STEEL, 0)]
    return [shaft, *jaw, *ring((length, 0), head * 0.7, 3.5, STEEL, steel)]


def pliers(rng: Generator) -> list[Part]:
    nose, handle, spread = rng.uniform(18, 28), rng.uniform(42, 54), rng.uniform(9, 15)
    half = [
        plate([(0, -7), (nose, -2), (nose, 0), (0, 0)], STEEL, 6),
        bar((0, 2), (-handle / 2, spread), 5, STEEL, 5),
        bar((-handle / 2, spread), (-handle, spread - 2), 4.5, STEEL, 4),
        bar((-handle / 2, spread), (-handle, spread - 2), 7, ORGANIC, 14),
    ]
    return [*half, *posed(half, 0, (1, -1)), disc((0, 0), 7, STEEL, 4)]


def scissors(rng: Generator) -> list[Part]:
    blade, opening, steel = rng.uniform(34, 48), rng.uniform(0.02, 0.2), rng.uniform(2, 3.5)
    half = [
        *ring((-26, 8), (10, 7.5), 3, STEEL, steel),
        bar((-18, 5), (0, 0), 4, STEEL, steel),
        plate([(-2, -3.5), (blade, -0.5), (blade, 0.5), (-2, 3.5)], STEEL, steel),
    ]
    half = posed(half, -opening)
    return [*half, *posed(half, 0, (1, -1))]


THREATS = {shape.__name__: shape for shape in (gun, knife, wrench, pliers, scissors)}
# Of threat scans with 1, 2, 3 and 4 threats, close to SIXray's.
COUNT_SHARES = np.array([0.5, 0.29, 0.14, 0.07])
