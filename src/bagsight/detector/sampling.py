"""Which scan each place in each batch gets: the mix of threat, benign and synthetic scans."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..params import DetectorParams
from ..scans.boxes import XYXY
from ..scans.manifest import Manifest

MAX_REPEATS = 3


@dataclass(frozen=True)
class Example:
    path: Path
    bag: str
    xyxy: np.ndarray
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Pools:
    threat: list[Example]
    benign: list[Example]
    synthetic: list[Example]


def training_pools(train: Manifest, synthetic: Manifest) -> Pools:
    return Pools(_examples(train.boxed_threats()), _examples(train.benign()), _examples(synthetic))


def _examples(manifest: Manifest) -> list[Example]:
    rows_of = manifest.boxes.groupby("path").indices
    xyxy, labels = manifest.boxes[XYXY].to_numpy(), manifest.boxes.label.to_numpy()
    return [
        Example(manifest.root / path, bag, xyxy[rows_of.get(path, [])], tuple(labels[rows_of.get(path, [])]))
        for path, bag in zip(manifest.scans.path, manifest.scans.group, strict=True)
    ]


def real_per_epoch(pools: Pools, params: DetectorParams) -> float:
    """An epoch has as many threat scans as the training split, and the benign scans that go with them."""
    return len(pools.threat) / (1 - params.benign_share)


def count_steps(pools: Pools, ratio: float, params: DetectorParams) -> int:
    if params.epochs is None:
        return int(params.steps or 0)
    return math.ceil(params.epochs * round(real_per_epoch(pools, params) * (1 + ratio)) / params.batch_size)


def plan_examples(pools: Pools, ratio: float, count: int, params: DetectorParams, seed: int) -> list[Example]:
    """`count` examples, epoch by epoch, with `ratio` synthetic scans for each real one."""
    real = real_per_epoch(pools, params)
    per_epoch = (len(pools.threat), real - len(pools.threat), real * ratio)
    order, *rngs = np.random.default_rng(seed).spawn(4)
    streams = [
        _endless(_bags(pool, params), rng)
        for pool, rng in zip((pools.threat, pools.benign, pools.synthetic), rngs, strict=True)
    ]
    plan: list[Example] = []
    while len(plan) < count:
        epoch = [e for stream, n in zip(streams, per_epoch, strict=True) for e in itertools.islice(stream, round(n))]
        plan += [epoch[index] for index in order.permutation(len(epoch))]
    return plan[:count]


def _bags(pool: list[Example], params: DetectorParams) -> list[list[Example]]:
    """What one pass draws from. A bag scanned 40 times is one entry; a bag with a rare class is several."""
    bags: dict[object, list[Example]] = defaultdict(list)
    for example in pool:
        bags[example.bag if params.sample_by_bag else example.path].append(example)
    if not params.balance_classes:
        return list(bags.values())
    classes = [{label for example in bag for label in example.labels} for bag in bags.values()]
    bags_with = Counter(label for labels in classes for label in labels)
    # Repeat-factor sampling: Gupta et al., LVIS, 2019.
    repeats = {label: min(round(math.sqrt(max(bags_with.values()) / n)), MAX_REPEATS) for label, n in bags_with.items()}
    return [
        bag
        for bag, labels in zip(bags.values(), classes, strict=True)
        for _ in range(max((repeats[label] for label in labels), default=1))
    ]


def _endless(bags: list[list[Example]], rng: np.random.Generator) -> Iterator[Example]:
    while bags:
        for index in rng.permutation(len(bags)):
            yield bags[index][rng.integers(len(bags[index]))]
