"""Which expectations the real data is held to."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..evaluation.statistics.intervals import MIN_MEASURABLE_BAGS
from ..files import read_json, write_json
from ..params.sections import ValidateParams
from ..scans.manifest import SPLITS, Manifest
from .drift import Comparison, unless_accepted
from .outcomes import Outcome
from .soundness import box_suites, class_presence_suite, class_survival_suite, leak_suite, status_suite
from .suites import Suite, run_suites

ACCEPTED_FORMAT = 1
UNNAMED_BATCH = "new"


@dataclass(frozen=True)
class Accepted:
    """The data as it last passed validation."""

    classes: frozenset[str] = frozenset()
    hashes: frozenset[str] = frozenset()


def read_accepted(path: Path) -> Accepted:
    if not path.exists():
        return Accepted()
    stored = read_json(path, ACCEPTED_FORMAT)
    return Accepted(frozenset(stored["classes"]), frozenset(stored["scans"]))


def write_accepted(path: Path, before: Accepted, manifest: Manifest) -> None:
    # Scans stay accepted while an experiment leaves them out.
    hashes = sorted(before.hashes | set(manifest.scans.hash))
    write_json(path, {"format": ACCEPTED_FORMAT, "classes": sorted(set(manifest.boxes.label)), "scans": hashes})


def validate_real(
    manifest: Manifest, accepted: Accepted, classes: list[str], params: ValidateParams, split_by_bag: bool
) -> list[Outcome]:
    return run_suites(_real_suites(manifest, accepted, classes, params, split_by_bag))


def _real_suites(
    manifest: Manifest, accepted: Accepted, classes: list[str], params: ValidateParams, split_by_bag: bool
) -> Iterator[Suite]:
    yield leak_suite(manifest, stops=split_by_bag)
    yield from box_suites("all data", manifest, classes, params)
    if known := [label for label in classes if label in accepted.classes]:
        yield class_survival_suite(manifest, known)

    is_new = ~manifest.scans.hash.isin(accepted.hashes)
    if not is_new.all():
        old = manifest.where(~is_new)
        for batch in manifest.scans.batch[is_new].unique():
            added, name = manifest.where(is_new & (manifest.scans.batch == batch)), batch or UNNAMED_BATCH
            yield status_suite(f"batch {name}", added, stops=False, whole=manifest)
            if not added.boxes.empty:
                yield class_presence_suite(f"batch {name}", added, classes, bags=1)
            yield from _compared(name, Comparison(f"batch {name}", added, "the accepted data", old, params))

    for split in SPLITS:
        part = manifest.of_split(split)
        yield status_suite(f"{split} split", part, stops=True, whole=manifest)
        yield class_presence_suite(f"{split} split", part, classes, MIN_MEASURABLE_BAGS)
        if split != "train":
            comparison = Comparison(f"{split} split", part, "training", manifest.of_split("train"), params)
            yield from _compared(split, comparison)


def _compared(name: str, comparison: Comparison) -> Iterator[Suite]:
    suites = (*comparison.count_suites(), *comparison.size_suites(), *comparison.benign_ratio_suites())
    return unless_accepted(name, suites, comparison.params)
