"""Detections in every scan, each by a detector that has not trained on that scan's bag."""

import pandas as pd

from ..checkpoints import Checkpoint
from ..detector.data.examples import plain_pools
from ..detector.data.mix import REAL_ONLY
from ..detector.data.prepared_scans import PreparedScans
from ..detector.data.scale import fit_to_scanner
from ..detector.families import new_spec
from ..errors import BagsightError
from ..params.sections import Params
from ..scans.manifest import Manifest
from .trainer import Trainer

FOLDS = 2


def detect_out_of_fold(manifest: Manifest, params: Params, steps: int) -> pd.DataFrame:
    """Without pastes, which would carry threats between the folds, and without mining, which learns lost labels."""
    checked = manifest.where(~manifest.model_labelled)
    if (bags := checked.boxed_threats().scans.group.nunique()) < FOLDS:
        raise BagsightError(f"{bags} bag(s) in {manifest.root} have boxes, which is too few to judge labels by.")
    recipe = fit_to_scanner(manifest, params.detector.model_copy(update={"mining_rounds": 0, "pastes": {}}))
    spec = new_spec(params.classes.keep, recipe.model_dump(), simulated=manifest.simulated)
    fold_of, scans, found = _folds(manifest), PreparedScans(spec, params.compute.cache_gb), []
    for fold in range(FOLDS):
        others = manifest.where((fold_of != fold) & ~manifest.model_labelled)
        trainer = Trainer(recipe, params.seed, plain_pools(others), scans)
        network, checkpoint = trainer.new_network(), Checkpoint(f"Training detector {fold + 1} of {FOLDS}")
        for _ in trainer.train(network, REAL_ONLY, steps, params.seed, checkpoint):
            pass
        found.append(trainer.detect(trainer.quick_detector(network), manifest.where(fold_of == fold), "Judging labels"))
    return pd.concat(found, ignore_index=True)


def _folds(manifest: Manifest) -> pd.Series:
    """For each scan. Bags with the same classes take turns, so that each fold has its share of a rare one."""
    boxed = manifest.where(~manifest.model_labelled).boxed_threats().scans
    kinds = boxed.explode("labels").groupby("group").labels.agg(lambda labels: " ".join(sorted(set(labels))))
    bags = kinds.reindex(sorted(set(manifest.scans.group)), fill_value="").sort_values(kind="stable").index
    return manifest.scans.group.map(pd.Series(range(len(bags)), bags) % FOLDS)
