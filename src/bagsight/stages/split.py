"""Give each bag a split, by the ledger where it has one."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..errors import bullets
from ..files import write_csv
from ..params.sections import Params, SplitParams
from ..progress import say, warn
from ..scans.ledger import Ledger, load_ledger, pictures_of, recall_resaved, save_ledger
from ..scans.manifest import BENIGN, MODEL_LABELLED, SPLITS, THREAT, UNLABELLED, Manifest
from ..scans.split import Split, leaked, split_as_given, split_by_bag, split_by_file, without_unusable_model_labels
from ..workspace.layout import ACCEPTED, CACHE, LEDGER
from ..workspace.manifests import grouped_manifest
from ..workspace.outputs import stage_outputs


def run(params: Params) -> None:
    everything = grouped_manifest(params)
    manifest = everything.where(everything.scans.status != UNLABELLED)
    scans, ledger, was_deleted = manifest.scans, load_ledger(LEDGER), _ledger_was_deleted()
    if params.split.by == "bag":
        split, ledger = _split_by_ledger(everything, scans, ledger, params.split)
    else:
        split = (split_by_file if params.split.by == "file" else split_as_given)(scans, params.split)
    manifest = without_unusable_model_labels(replace(manifest, scans=scans.assign(split=split.of_scan)))
    leak = int(leaked(scans, split.of_scan).sum())

    with stage_outputs("split", manifest.simulated) as out:
        manifest.save(out.files)
        write_csv(out.files / "moved.csv", pd.DataFrame({"path": split.moved}))
        parts = {name: manifest.of_split(name) for name in SPLITS}
        for name, part in parts.items():
            counts = part.status_counts()
            bags = part.scans.group.nunique()
            out.metrics[name] = {THREAT: counts[THREAT], BENIGN: counts[BENIGN], "bags": bags}
            say(f"{name}: {counts[THREAT]:,} threat and {counts[BENIGN]:,} benign scans, of {bags:,} bags")
        out.metrics |= {"moved_to_train": len(split.moved), "leaked_scans": leak, "ledger_was_deleted": was_deleted}
        save_ledger(LEDGER, ledger)

    if by_model := int(scans[MODEL_LABELLED].sum()):
        say(
            f"{by_model:,} scans still have a model's labels, so they only train. {len(scans) - len(manifest.scans):,} "
            "of them show a held-out bag or have a corrected copy, and are left out."
        )
    if was_deleted:
        warn(
            f"{LEDGER} was deleted, so every bag was split afresh, and earlier models may have trained on today's test "
            f"scans. Unless you meant that, run `git restore {LEDGER}` and then `dvc repro`."
        )
    if split.moved:
        warn(f"new scans link bags of different splits, so these scans move to training:\n{bullets(split.moved)}")
    if leak:
        warn(f"split.by is `{params.split.by}`: {leak:,} held-out scans show a training bag, so figures will flatter.")


def _ledger_was_deleted() -> bool:
    lock = Path("dvc.lock")
    return not LEDGER.exists() and (ACCEPTED.exists() or (lock.exists() and f"path: {LEDGER}" in lock.read_text()))


def _split_by_ledger(
    everything: Manifest, scans: pd.DataFrame, ledger: Ledger, params: SplitParams
) -> tuple[Split, Ledger]:
    pictures = pictures_of(everything.root, everything.scans, ledger, CACHE)
    if resaved := recall_resaved(ledger, pictures):
        say(f"{len(resaved):,} scans were saved again, and keep their splits.")
    gone = ledger.splits.keys() - pictures.keys()
    if gone and not ledger.pictures and pictures.keys() - ledger.splits.keys():
        warn(
            f"{len(gone):,} scans of {LEDGER} are gone, and it knew them by their files alone. If the new files are "
            "those scans saved again, restore the old files and the ledger, and run `dvc repro split` once before."
        )
    # A scan that is left out today may have trained an earlier model, so it still binds its bag.
    split = split_by_bag(scans, ledger.splits | resaved, params, also_bound=everything.scans)
    splits = ledger.splits | resaved | dict(zip(scans.hash, split.of_scan, strict=True))
    return split, Ledger(splits, ledger.pictures | {key: pictures[key] for key in pictures.keys() & splits.keys()})
