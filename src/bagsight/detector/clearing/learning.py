"""Learn what is familiar from the training scans. What is fitted gets its limit from bags that were held out."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from ...errors import BagsightError
from ...parallel import map_in_threads
from ...params.sections import DetectorParams
from ...scans.boxes import XYXY
from ...scans.manifest import Manifest
from ...scans.pixels.crop import find_contents, whiten
from ...scans.pixels.decoding import read_image
from .copies import altered_copies
from .familiar import DOUBT, UNDOING, Familiar, GrainCheck, Kind, look_misfit
from .opacity import Opacity
from .reasons import is_blank
from .traits import TOLERANCES, Traits, measure_traits

FOLDS = 3
# Of ordinary scans, the share that each check may flag. They are the price of the checks, as they count as alarms.
OPAQUE_SHARE, LEVEL_SHARE, LOOK_SHARE, GRAIN_SHARE = 0.004, 0.002, 0.002, 0.001
# From 5% of air's brightness, where a dozen grey levels show nothing on any scanner, to 15%.
OPAQUE_LEVELS = (13, 17, 21, 26, 32, 38)
PADDED_SHARE = 0.01
# A small threat is smaller than all but this share of the boxes, and fills about half of its box.
SMALL_THREAT, FILLED = 0.02, 0.5
TYPICAL_LOOKS, SCANS_PER_LOOK = 16, 10
LOOK_TOLERANCE = 0.05
HIDDEN_UNITS, WEIGHT_DECAY = 32, 8.0
# In log odds: how far above the ordinary scans a kind's limit lies, and the highest that one odd scan can push it.
# A kind that gets a second look can afford to flag fewer.
MARGIN_AND_MOST = {kind: (2.0, 4.0) if kind in UNDOING else (0.0, 3.0) for kind in list(Kind)[1:]}
DECIMALS = 4


@dataclass(frozen=True)
class _Lesson:
    """What one scan teaches."""

    traits: Traits
    # Its own grain, and that of its altered copies.
    grains: list[tuple[Kind, np.ndarray]]
    # Whether it has an opaque region: for a model that expects no padding and one that does, at each level.
    opaque: list[list[bool]]


def learn_familiar(train: Manifest, most_scans: int = DetectorParams().familiar_scans) -> Familiar:
    sides = np.sort(train.boxes[XYXY[2:]].to_numpy() - train.boxes[XYXY[:2]].to_numpy(), axis=1)
    width, area = np.quantile([sides[:, 0], sides.prod(axis=1)], SMALL_THREAT, axis=1).round().tolist()
    opacity = Opacity(OPAQUE_LEVELS[0], width, FILLED * area)
    scans = _shuffled(train.scans).head(most_scans)

    def study(row: int) -> _Lesson | None:
        return _study(read_image(train.root / scans.path.iloc[row]), opacity, row)

    studied = list(map_in_threads(study, range(len(scans)), "Learning the scanners"))
    lessons = [each for each in studied if each]
    bags = pd.factorize(scans.group[[each is not None for each in studied]])[0]
    if len(set(bags)) < FOLDS:
        raise BagsightError(
            f"Only {len(set(bags))} training bags in {train.root} are not blank, which is too few to learn what the "
            "scanner's pictures look like. Add scans with `bagsight data add`."
        )
    # With one thread, each machine and rank adds up in the same order.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        looks, look_limit, swap_limit = _learn_looks(np.array([each.traits.look for each in lessons]), bags % FOLDS)
        grain = _learn_grain(lessons, bags % FOLDS)
    lowest, highest = _ranges(np.array([each.traits.levels for each in lessons]))
    opacity = _choose_opacity(opacity, np.mean([each.opaque for each in lessons], axis=0))
    return Familiar(float(sides.max().round()), opacity, lowest, highest, looks, look_limit, swap_limit, grain)


def _shuffled(scans: pd.DataFrame) -> pd.DataFrame:
    """At random, but no bag twice before each has had its turn."""
    shuffled = scans.sample(frac=1, random_state=0)
    return shuffled.iloc[np.argsort(shuffled.groupby("group").cumcount().to_numpy(), kind="stable")]


def _study(rgb: np.ndarray, opacity: Opacity, number: int) -> _Lesson | None:
    contents = find_contents(whiten(rgb))
    if is_blank(contents):
        return None
    traits, (x1, y1, x2, y2) = measure_traits(contents), contents.crop()
    copies = [(kind, find_contents(copy)) for kind, copy in altered_copies(contents.whitened[y1:y2, x1:x2], number)]
    return _Lesson(
        traits,
        [
            (Kind.AS_GOOD, traits.grain),
            *((kind, measure_traits(copy).grain) for kind, copy in copies if not is_blank(copy)),
        ],
        [
            [len(replace(opacity, level=level, padded=padded).regions(contents)) > 0 for level in OPAQUE_LEVELS]
            for padded in (False, True)
        ],
    )


def _choose_opacity(opacity: Opacity, flagged: np.ndarray) -> Opacity:
    """The brightest level that leaves ordinary bags alone. Scanners paint the impenetrable in different greys."""
    padded = bool(flagged[0, 0] - flagged[1, 0] > PADDED_SHARE)
    quiet = [level for level, share in zip(OPAQUE_LEVELS, flagged[int(padded)], strict=True) if share <= OPAQUE_SHARE]
    return replace(opacity, level=max(quiet, default=OPAQUE_LEVELS[0]), padded=padded)


def _ranges(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.quantile(levels, [LEVEL_SHARE, 1 - LEVEL_SHARE], axis=0)
    margin = np.array(list(TOLERANCES.values())) + (high - low) * _unseen_reach(len(levels))
    return (low - margin).round(DECIMALS), (high + margin).round(DECIMALS)


def _unseen_reach(scans: int) -> float:
    """How far beyond a sample the next scans may lie, as a share of its range. A small sample shows few extremes."""
    return 15 / scans


def _held_out(folds: np.ndarray) -> Iterator[np.ndarray]:
    return (folds == fold for fold in range(FOLDS))


def _learn_looks(looks: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, float, float]:
    def typical(of: np.ndarray) -> np.ndarray:
        count = int(np.clip(len(of) // SCANS_PER_LOOK, 1, TYPICAL_LOOKS))
        centres = KMeans(count, n_init=1, random_state=0).fit(of).cluster_centers_.astype(float)
        return (centres / np.linalg.norm(centres, axis=1, keepdims=True)).round(DECIMALS).clip(min=0)

    fitted = [(looks[out], typical(looks[~out])) for out in _held_out(folds)]
    misfits = [look_misfit(look, centres) for unseen, centres in fitted for look in unseen]
    limits = np.quantile(misfits, 1 - LOOK_SHARE, axis=0).clip(min=0) * (1 + _unseen_reach(len(looks)))
    distance, gain = (limits + LOOK_TOLERANCE).round(DECIMALS).tolist()
    return typical(looks), distance, gain


def _learn_grain(lessons: list[_Lesson], folds: np.ndarray) -> GrainCheck:
    originals = np.array([each.traits.grain for each in lessons])
    odds = [_fit_grain(list(compress(lessons, ~out))).log_odds(originals[out]) for out in _held_out(folds)]
    margin, most = np.transpose(list(MARGIN_AND_MOST.values()))
    limits = (np.quantile(np.vstack(odds), 1 - GRAIN_SHARE, axis=0) + margin).clip(DOUBT, most)
    return replace(_fit_grain(lessons), limits=limits.round(DECIMALS))


def _fit_grain(lessons: list[_Lesson]) -> GrainCheck:
    kinds, grains = map(np.array, zip(*(pair for each in lessons for pair in each.grains), strict=True))
    mean, spread = grains.mean(axis=0), grains.std(axis=0) + 0.01
    network = MLPClassifier((HIDDEN_UNITS,), solver="lbfgs", alpha=WEIGHT_DECAY, max_iter=200, random_state=0)
    network.fit((grains - mean) / spread, kinds)
    (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    # The standardisation goes into the first layer.
    hidden = np.vstack([hidden / spread[:, None], hidden_bias - mean / spread @ hidden])
    logits = np.vstack([output, output_bias])
    # With two kinds, scikit-learn gives the log odds themselves. A kind that a few scans lack gets even odds.
    odds = np.zeros((HIDDEN_UNITS + 1, len(Kind) - 1))
    odds[:, network.classes_[1:] - 1] = logits[:, 1:] - logits[:, :1] if logits.shape[1] > 1 else logits
    return GrainCheck(hidden.round(DECIMALS), odds.round(DECIMALS), np.full(len(Kind) - 1, DOUBT))
