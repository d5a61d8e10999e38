"""Which scan each piece of each window shows: the mix of threat, benign and synthetic scans."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...params.sections import DetectorParams
from .examples import Example, ExamplePools
from .mix import Mix, real_per_epoch

MAX_REPEATS = 3
# A warm start is short, and the old bags have had their turns.
NEW_BAG_REPEATS = 3


def count_steps(pools: ExamplePools, mix: Mix, params: DetectorParams) -> int:
    if params.epochs is None:
        return int(params.steps or 0)
    per_epoch = round(real_per_epoch(len(pools.threat), params) * (1 + sum(mix.scans_by_source.values())))
    return math.ceil(params.epochs * per_epoch / params.examples_per_step)


def plan_examples(pools: ExamplePools, mix: Mix, count: int, params: DetectorParams, seed: int) -> list[Example]:
    """`count` examples, epoch by epoch."""
    real = real_per_epoch(len(pools.threat), params)
    clear_parts = [
        replace(example, clear_part=True)
        for example in pools.threat
        if params.clear_parts and not example.model_labelled
    ]
    backgrounds = [*pools.benign, *clear_parts]
    per_epoch = [(pools.threat, float(len(pools.threat))), (backgrounds, real - len(pools.threat))]
    per_epoch += [(pools.synthetic[source], real * ratio) for source, ratio in mix.scans_by_source.items()]
    order, laying, *rngs = np.random.default_rng(seed).spawn(2 + len(per_epoch))
    streams = [(_endless(_bags(pool, params), rng), round(n)) for (pool, n), rng in zip(per_epoch, rngs, strict=True)]
    plan: list[Example] = []
    while len(plan) < count:
        epoch = [example for stream, n in streams for example in itertools.islice(stream, n)]
        plan += [epoch[index] for index in order.permutation(len(epoch))]
    bags, threats = (_endless(_bags(pool, params), laying) for pool in (backgrounds, pools.threat))

    def overlaid(example: Example, shares: DetectorParams) -> Example:
        draw = laying.random()
        if draw >= shares.mixup_share + shares.overlay_share:
            return example
        return replace(example, overlay=next(threats if draw < shares.mixup_share else bags, None))

    closing, closing_from = params.for_closing(), round(count * (1 - params.closing_share))
    return [
        *(overlaid(example, params) for example in plan[:closing_from]),
        *(overlaid(replace(example, closing=True), closing) for example in plan[closing_from:count]),
    ]


def _bags(pool: list[Example], params: DetectorParams) -> list[list[Example]]:
    """What one pass draws from. A bag scanned 40 times is one entry; one that is new or has a rare class is more."""
    bags: dict[object, list[Example]] = defaultdict(list)
    for example in pool:
        bags[example.bag if params.sample_by_bag else example.path].append(example)
    classes = [
        {label for example in bag if params.balance_classes and not example.is_background for label in example.labels}
        for bag in bags.values()
    ]
    bags_with = Counter(label for labels in classes for label in labels)
    # Repeat-factor sampling: Gupta et al., LVIS, 2019.
    repeats = {label: min(round(math.sqrt(max(bags_with.values()) / n)), MAX_REPEATS) for label, n in bags_with.items()}
    return [
        bag
        for bag, labels in zip(bags.values(), classes, strict=True)
        for _ in range(max((repeats[label] for label in labels), default=1))
        for _ in range(NEW_BAG_REPEATS if all(example.is_new for example in bag) else 1)
    ]


def _endless(bags: list[list[Example]], rng: np.random.Generator) -> Iterator[Example]:
    while bags:
        for index in rng.permutation(len(bags)):
            yield bags[index][rng.integers(len(bags[index]))]
