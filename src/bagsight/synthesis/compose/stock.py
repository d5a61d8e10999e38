"""The objects that training pastes into its windows, and the choice of one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from ...detector.data.examples import Example
from ...parallel import in_threads
from ...sources import CARRIED, FROM_SCANS, MODELLED, REAL
from ..sprites import HARMLESS
from .shapes import Shape, read_shape

# A class is pasted more often the more sprites it has, up to this many.
ENOUGH_SPRITES = 12
# Made threats go to the classes that lack real ones: up to this many times as often as to the commonest.
MOST_FAVOUR = 4
# The spread of a paste's darkness, as a logarithm. A cut-out's is known, and that of a made threat is a guess.
REAL_SPREAD, MADE_SPREAD = 0.2, 0.3
DECOYS_TRIED, MOST_DECOY_ZOOM = 4, 2.2
# A class without any real box is learnt from its pastes alone. It is pasted this much more often.
UNBOXED_WEIGHT = 4
# Its boxes are drawn as loosely as the other classes'. Where none has a box, by this share of `threat_px`.
UNBOXED_MARGIN = 0.045
# Between a knife's and a gun's.
USUAL_BULK = 0.15


@dataclass(frozen=True)
class Guess:
    """What the threats of a class without any real box are taken to be like."""

    # Of `threat_px`: the least and the most.
    lengths: tuple[float, float] = (0.4, 1.4)
    # Against the sprite's own darkness, and the spread of that, as a logarithm.
    darker: float = 1.2
    spread: float = 0.4
    # Harmless objects that lie across each, since no real scan shows it among other tools.
    heap: float = 1.5
    # For each threat.
    decoys: float = 0.3
    # As exponents: how much longer a slender object is than a stout one, and how much thinner a long one is.
    longer: float = 0.0
    thinner: float = 0.0


@dataclass(frozen=True)
class Paste:
    shape: Shape
    label: str
    length: float
    darkness: float
    # Harmless objects that lie on it.
    heap: tuple["Paste", ...] = ()


class Stock:
    def __init__(
        self,
        sprites: pd.DataFrame,
        threats: Iterable[Example],
        scale: float,
        threat_px: int,
        guess: Guess | None = None,
    ) -> None:
        """`sprites` are rows of their indexes, of threats and of harmless objects. `threats` are the real scans."""
        lengths, margins = _real_sizes(threats, scale)
        self._unboxed = set(sprites.label) - {*lengths, HARMLESS}
        most = max(map(len, lengths.values()), default=1)
        self._favour = {label: min(np.sqrt(most / len(own)), MOST_FAVOUR) for label, own in lengths.items()}
        self._guess = guess or Guess()
        guessed = threat_px * np.geomspace(self._guess.lengths[0], self._guess.lengths[1], 20)
        self._lengths = dict.fromkeys(sprites.label, guessed) | lengths
        usual_margin = float(np.median(list(margins.values()) or UNBOXED_MARGIN * threat_px))
        self.margins = dict.fromkeys(self._unboxed, usual_margin) | margins
        usual = {label: float(np.median(each)) for label, each in self._lengths.items()}
        zooms = np.where(sprites.source == REAL, scale, sprites.label.map(usual).astype(float) / sprites.length_px)
        shapes = in_threads(lambda each: read_shape(*each), zip(sprites.file, zooms, strict=True))
        self._threats: dict[str, dict[str, list[Shape]]] = defaultdict(lambda: defaultdict(list))
        self._decoys: dict[str, list[Shape]] = defaultdict(list)
        for source, label, shape in zip(sprites.source, sprites.label, shapes, strict=True):
            if shape:
                self._add(source, label, shape)

    def carry(self, shapes: Iterable[tuple[str, Shape]]) -> None:
        """With their labels, in place of those that were carried before."""
        self._threats.pop(CARRIED, None)
        self._decoys.pop(CARRIED, None)
        for label, shape in shapes:
            self._add(CARRIED, label, shape)

    def _add(self, source: str, label: str, shape: Shape) -> None:
        (self._decoys[source] if label == HARMLESS else self._threats[source][label]).append(shape)

    def draw(self, source: str, count: float, rng: np.random.Generator) -> list[Paste]:
        """`count` threats on average and, by a chance of their own, as many harmless objects."""
        if not (shapes := self._threats.get(source)):
            return []
        odds = np.sqrt([min(len(each), ENOUGH_SPRITES) for each in shapes.values()])
        if source not in FROM_SCANS and (boxed := [self._favour[each] for each in shapes if each in self._favour]):
            odds *= [self._favour.get(label, np.mean(boxed)) for label in shapes]
        weighted = odds * [UNBOXED_WEIGHT if label in self._unboxed else 1 for label in shapes]

        def some_threats() -> list[Paste]:
            labels = (
                list(shapes)[rng.choice(len(odds), p=weighted / weighted.sum())]
                for _ in range(rng.poisson(count * (weighted.sum() / odds.sum())))
            )
            return [self._threat(source, label, shapes[label], rng) for label in labels]

        threats, models = some_threats(), some_threats()
        models = [each for each in models if each.label not in self._unboxed or rng.random() < self._guess.decoys]
        decoys = self._decoys.get(source if source in (MODELLED, CARRIED) else REAL)
        return [*threats, *(_decoy_for(each, decoys, rng) for each in models if decoys)]

    def _threat(self, source: str, label: str, shapes: list[Shape], rng: np.random.Generator) -> Paste:
        shape = shapes[rng.integers(len(shapes))]
        if source in FROM_SCANS:
            return Paste(shape, label, shape.length, shape.darkness * np.exp(rng.normal(0, REAL_SPREAD)))
        length = rng.choice(self._lengths[label])
        if label not in self._unboxed:
            return Paste(shape, label, length, shape.darkness * np.exp(rng.normal(0, MADE_SPREAD)))
        guess = self._guess
        length *= np.clip(USUAL_BULK / shape.bulk, 0.5, 2) ** guess.longer
        dark = guess.darker * shape.darkness / (length / np.median(self._lengths[label])) ** guess.thinner
        alone = Paste(shape, label, length, dark * np.exp(rng.normal(0, guess.spread)))
        tools = self._decoys.get(REAL)
        return replace(
            alone, heap=tuple(_decoy_for(alone, tools, rng) for _ in range(rng.poisson(guess.heap)) if tools)
        )


def _decoy_for(threat: Paste, decoys: list[Shape], rng: np.random.Generator) -> Paste:
    """About as large and as dark as the threat, so that only its shape tells it from one."""
    tried = (decoys[index] for index in rng.integers(len(decoys), size=DECOYS_TRIED))
    shape = min(tried, key=lambda each: np.hypot(*np.log([each.length / threat.length, each.bulk / threat.shape.bulk])))
    # A wheel that is as long as a knife would bury the whole window.
    longest = min(MOST_DECOY_ZOOM * shape.length, threat.length * np.sqrt(2 * threat.shape.bulk / shape.bulk))
    return Paste(shape, HARMLESS, min(threat.length, longest), threat.darkness, threat.heap)


def _real_sizes(threats: Iterable[Example], scale: float) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """By class: the real threats' lengths, and how loosely their boxes are drawn."""
    sizes = defaultdict(list)
    for each in threats:
        for label, corners, margin in zip(each.labels, each.outlines.corners, each.outlines.margins, strict=True):
            sizes[label].append((scale * pdist(corners).max(), scale * margin))
    lengths = {label: np.array(own)[:, 0] for label, own in sizes.items()}
    return lengths, {label: float(np.median(own, axis=0)[1]) for label, own in sizes.items()}
