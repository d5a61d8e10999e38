"""Split by bag, stratified, and keep it so: a scan that has a split never loses it to a new batch."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..errors import BagsightError
from ..params.sections import SplitParams
from .ledger import load_ledger
from .manifest import BENIGN, MODEL_LABELLED, Manifest

# A bag goes to training if it has this many times the usual scans, and would be this share of a held-out split.
OUTSIZED, MAX_HELD_OUT_SHARE = 4, 0.04


@dataclass(frozen=True)
class Split:
    of_scan: pd.Series
    # Paths that left validation or test for training, because they turned out to share a bag with another split.
    moved: list[str]


def read_ledger(path: Path) -> dict[str, str]:
    """Each scan's split, by its hash."""
    return load_ledger(path).splits


def split_by_bag(
    scans: pd.DataFrame, ledger: dict[str, str], params: SplitParams, also_bound: pd.DataFrame | None = None
) -> Split:
    """`also_bound` are further scans that get no split now, but whose entry in the ledger holds for their group."""
    bound = pd.concat([scans, also_bound], ignore_index=True)
    held = bound.hash.map(ledger).groupby(bound.group).agg(["first", "nunique"])
    before = scans.hash.map(ledger)
    settled = held["first"].where(held["nunique"] <= 1, "train").dropna().to_dict()
    if MODEL_LABELLED in scans:
        settled = dict.fromkeys(scans.group[scans[MODEL_LABELLED]], "train") | settled
    shares = {"train": 1 - params.val - params.test, "val": params.val, "test": params.test}
    of_scan = _assign_splits(scans, scans.group, settled, shares, params.seed)
    return Split(of_scan, scans.path[before.notna() & (before != of_scan)].tolist())


def split_by_file(scans: pd.DataFrame, params: SplitParams) -> Split:
    """The naive split, to measure what it leaks."""
    return split_by_bag(scans.assign(group=scans.path), {}, params)


def split_as_given(scans: pd.DataFrame, params: SplitParams) -> Split:
    """The data's own lists or folders. Where they lack a held-out split, it is taken from their training bags."""
    given = set(scans.given_split.dropna())
    if not given - {"train"}:
        raise BagsightError("split.by is `given`, but the data has no test or validation list or folder. Use `bag`.")
    rest = scans[~scans.given_split.isin(["val", "test"])]
    shares = {split: getattr(params, split) for split in ("val", "test") if split not in given}
    assigned = _assign_splits(rest, rest.group, {}, {"train": 1 - sum(shares.values()), **shares}, params.seed)
    return Split(assigned.reindex(scans.index).fillna(scans.given_split), [])


def without_unusable_model_labels(manifest: Manifest) -> Manifest:
    """A model's own boxes measure nothing, a held-out bag must not train, and a corrected copy takes their place."""
    scans, by_model = manifest.scans, manifest.model_labelled
    return manifest.where(~by_model | ((scans.split == "train") & ~scans.pixel_hash.isin(scans.pixel_hash[~by_model])))


def leaked(scans: pd.DataFrame, splits: pd.Series) -> pd.Series:
    """Which held-out scans show a bag that training also sees."""
    return splits.isin(["val", "test"]) & scans.group.isin(scans.group[splits == "train"])


def _assign_splits(
    scans: pd.DataFrame, groups: pd.Series, settled: dict[str, str], shares: dict[str, float], seed: int
) -> pd.Series:
    """Give each new group to the split that lacks its classes most, in scans and in bags."""
    contents: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for group, labels in zip(groups, scans.labels, strict=True):
        for label in labels if len(labels) else [BENIGN]:
            contents[group][label, "scans"] += 1
            contents[group][label, "bags"] = 1
    totals: Counter[tuple[str, str]] = Counter()
    held: dict[str, Counter[tuple[str, str]]] = {split: Counter() for split in shares}
    for group, content in contents.items():
        totals.update(content)
        if group in settled:
            held[settled[group]].update(content)

    def large_first(group: str) -> tuple[int, bytes]:
        # Small groups then fill the gaps that large ones leave.
        return -max(contents[group].values()), hashlib.sha256(f"{seed} {group}".encode()).digest()

    def fullness(split: str, content: Counter[tuple[str, str]]) -> float:
        # The growth in sum(held^2 / wanted), which is least when each split holds its share of each class.
        return sum(n * (2 * held[split][key] + n) / (shares[split] * totals[key] ** 2) for key, n in content.items())

    # One bag with a quarter of the test scans would leave the split an effective size of about ten.
    sizes = groups.value_counts()
    oversized = sizes > max(MAX_HELD_OUT_SHARE * min(shares.values()) * len(groups), OUTSIZED * sizes.median())
    split_of = dict(settled)
    for group in sorted(contents.keys() - settled.keys(), key=large_first):
        allowed = ["train"] if oversized[group] else list(shares)
        split_of[group] = min(allowed, key=lambda split: fullness(split, contents[group]))
        held[split_of[group]].update(contents[group])
    return groups.map(split_of).astype("str")
