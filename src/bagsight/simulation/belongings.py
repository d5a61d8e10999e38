"""Harmless things. Some resemble threats, so that false alarms can happen."""

import itertools

import numpy as np
from numpy.random import Generator

from .scanner import ALUMINIUM, ORGANIC, STEEL
from .solids import Part, bar, disc, oval, plate, ring


def clothes(rng: Generator) -> list[Part]:
    return [plate(oval(rng.uniform(28, 62, 2), rng.uniform(2, 5)), ORGANIC, rng.uniform(4, 14), rounded=True)]


def bottle(rng: Generator) -> list[Part]:
    length, radius = rng.uniform(22, 42), rng.uniform(9, 16)
    body = plate(oval((length, radius), 6), ORGANIC, rng.uniform(30, 60), rounded=True)
    return [body, bar((length, 0), (length + 9, 0), radius * 0.7, ALUMINIUM, 4)]


def book(rng: Generator) -> list[Part]:
    return [plate(oval(rng.uniform(22, 44, 2), 30), ORGANIC, rng.uniform(10, 26))]


def device(rng: Generator) -> list[Part]:
    size = np.array([rng.uniform(22, 52), rng.uniform(13, 34)])
    chips = [
        bar(at, at + np.array([rng.uniform(3, 8), 0]), 4, STEEL, 1.5) for at in rng.uniform(-0.75, 0.6, (8, 2)) * size
    ]
    battery = bar(size * (-0.8, 0.45), size * (0.4, 0.45), size[1] * 0.7, ALUMINIUM, 7)
    return [plate(oval(size, 12), ALUMINIUM, rng.uniform(3, 7)), battery, *chips]


def spoon(rng: Generator) -> list[Part]:
    return [bar((8, 0), (rng.uniform(50, 76), 0), 5, STEEL, 3), disc((0, 0), (12, rng.uniform(7, 10)), STEEL, 2.5)]


def ruler(rng: Generator) -> list[Part]:
    return [bar((0, 0), (rng.uniform(60, 100), 0), rng.uniform(7, 13), STEEL, rng.uniform(1.2, 3))]


def bracket(rng: Generator) -> list[Part]:
    steel = rng.uniform(3, 8)
    return [
        bar((-5, 0), (rng.uniform(35, 60), 0), 10, STEEL, steel),
        bar((0, 5), (0, rng.uniform(22, 38)), 10, STEEL, steel),
    ]


def keys(rng: Generator) -> list[Part]:
    parts = ring((0, 0), 7, 1.8, STEEL, 2.5)
    for angle in rng.uniform(0, 2.2, rng.integers(1, 4)):
        along = np.array([np.cos(angle), np.sin(angle)])
        parts += [disc(along * 10, 5, STEEL, 2.2), bar(along * 12, along * rng.uniform(26, 36), 4, STEEL, 2.2)]
    return parts


def spectacles(rng: Generator) -> list[Part]:
    arms = [bar((side * 20, 0), (-side * 14, rng.uniform(4, 18)), 1.8, STEEL, 2) for side in (-1, 1)]
    return [*ring((-11, 0), (10, 7), 1.8, STEEL, 2), *ring((11, 0), (10, 7), 1.8, STEEL, 2), *arms]


def coins(rng: Generator) -> list[Part]:
    return [disc(at, rng.uniform(3, 5), STEEL, 2) for at in rng.uniform(0, 26, (rng.integers(1, 6), 2))]


def cable(rng: Generator) -> list[Part]:
    heading = np.cumsum(rng.normal(0.35, 0.3, 22))
    points = np.cumsum(7 * np.stack([np.cos(heading), np.sin(heading)], axis=1), axis=0)
    wire = [bar(start, end, 1.5, ALUMINIUM, 7) for start, end in itertools.pairwise(points)]
    return [*wire, plate(oval((8, 6), 8) + points[-1], STEEL, 3)]


def hair_dryer(rng: Generator) -> list[Part]:
    barrel, grip = rng.uniform(34, 50), rng.uniform(30, 40)
    motor = bar((-16, 0), (barrel, 0), rng.uniform(12, 17), STEEL, rng.uniform(5, 10))
    return [motor, plate([(-12, 0), (2, 0), (-3, grip), (-17, grip)], ALUMINIUM, 16)]


def tongs(rng: Generator) -> list[Part]:
    length, spread = rng.uniform(56, 72), rng.uniform(8, 14)
    arms = [bar((0, 0), (-length, side * spread), 5, STEEL, 5) for side in (-1, 1)]
    return [*arms, disc((0, 0), 6, STEEL, 4)]


def bottle_opener(rng: Generator) -> list[Part]:
    head, steel = rng.uniform(8, 12), rng.uniform(4, 7)
    return [bar((head - 2, 0), (rng.uniform(50, 72), 0), 7, STEEL, steel), *ring((0, 0), head, 3.5, STEEL, steel)]


SOFT = (clothes, clothes, clothes, bottle, book)
METAL = (device, spoon, ruler, bracket, keys, spectacles, coins, cable)
LOOK_ALIKES = (hair_dryer, tongs, bottle_opener)
