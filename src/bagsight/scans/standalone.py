"""Read a folder and find its bags, for the commands that need no workspace."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import BagsightError, bullets
from ..params.sections import SplitParams
from ..progress import warn
from .cache import scratch_cache
from .manifest import UNLABELLED, Manifest
from .reading import DataSet, benign_twins_of_threats, no_scans_error, read_folder, refuse_unreadable
from .split import split_by_bag, without_unusable_model_labels
from .twins.grouping import find_bags


def read_bags(root: Path, sixray_subset: int | None = None, if_unreadable: str | None = None) -> DataSet:
    with scratch_cache() as cache:
        data_set = read_scans(root, cache, if_unreadable, sixray_subset=sixray_subset)
        manifest = find_bags(data_set.manifest, cache).manifest
    return replace(data_set, manifest=manifest, problems=data_set.problems + benign_twins_of_threats(manifest.scans))


def read_scans(root: Path, cache: Path, if_unreadable: str | None, **options: Any) -> DataSet:
    """With `if_unreadable`, which says what to do about it, a file that cannot be read stops the command."""
    data_set = read_folder(root, cache, **options)
    if if_unreadable:
        refuse_unreadable(root, data_set.problems, if_unreadable)
    if data_set.manifest.scans.empty and not data_set.problems:
        raise no_scans_error(root)
    return data_set


def labelled_scans(data_set: DataSet) -> Manifest:
    """Says what is left out."""
    everything = data_set.manifest
    if listed := [f"{everything.root / problem.path}: {problem.problem}" for problem in data_set.problems]:
        warn(f"the data has problems, and what cannot be read is left out:\n{bullets(listed)}")
    labelled = everything.where(everything.scans.status != UNLABELLED)
    if labelled.scans.empty:
        raise BagsightError(f"No scan in {everything.root} has a label or is known to be benign.")
    if left_out := len(everything.scans) - len(labelled.scans):
        warn(f"{left_out:,} unlabelled scans are left out.")
    return labelled


def checked_scans(labelled: Manifest) -> Manifest:
    """Those that a model can be measured on."""
    if labelled.model_labelled.all():
        raise BagsightError(f"The labels in {labelled.root} are a model's own. Correct them before you measure one.")
    if by_model := int(labelled.model_labelled.sum()):
        warn(f"{by_model:,} scans still have a model's labels, and are left out.")
    return labelled.where(~labelled.model_labelled)


def split_folder(root: Path) -> Manifest:
    """With the split that a new workspace would make."""
    manifest = labelled_scans(read_bags(root))
    split = split_by_bag(manifest.scans, {}, SplitParams()).of_scan
    return without_unusable_model_labels(replace(manifest, scans=manifest.scans.assign(split=split)))
