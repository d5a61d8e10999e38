"""What the first scans of `prelabel`'s queue add to a detector, beside as many random ones.

    python benchmarks/queued_scans.py WORKSPACE --seeds 0 1

The workspace must have run `split`. A first detector learns from some of its training bags, and queues the scans of the
others. Their true labels stand in for a person's. No run has pastes, which would need cut-outs of its own.
"""

import argparse
import contextlib
from pathlib import Path

from bagsight.checkpoints import Checkpoint
from bagsight.detector.data.examples import plain_pools
from bagsight.detector.data.mix import REAL_ONLY
from bagsight.detector.data.prepared_scans import PreparedScans
from bagsight.detector.data.scale import fit_to_scanner
from bagsight.detector.families import new_spec
from bagsight.evaluation.labelling_queue import labelling_queue
from bagsight.evaluation.measures.measure import measure
from bagsight.params.loading import load_params
from bagsight.training.trainer import Trainer
from bagsight.workspace.manifests import stage_manifest

FIRST_BAGS, ADDED_SCANS = 100, 100


def compare(manifest, params, steps, seed):
    train, held_out = manifest.of_split("train"), manifest.where(manifest.scans.split != "train")
    recipe = fit_to_scanner(train, params.detector.model_copy(update={"mining_rounds": 0, "pastes": {}}))
    scans = PreparedScans(new_spec(params.classes.keep, recipe.model_dump(), simulated=manifest.simulated))
    is_first = train.scans.group.isin(train.scans.group.drop_duplicates().sample(FIRST_BAGS, random_state=seed))
    unlabelled = train.where(~is_first)

    def train_with(name, added):
        trainer = Trainer(recipe, seed, plain_pools(train.where(is_first | train.scans.path.isin(added))), scans)
        network = trainer.new_network()
        list(trainer.train(network, REAL_ONLY, steps, seed, Checkpoint()))
        detector = trainer.quick_detector(network)
        measures = measure(held_out, trainer.detect(detector, held_out, "Measuring"), params.classes.keep, 1)
        print(f"Seed {seed}, {name}: mAP50 {measures.mean('ap50'):.3f} and AUC {measures.auc:.3f} on held-out scans")
        return trainer, detector

    trainer, detector = train_with("the first bags", [])
    queue = labelling_queue(unlabelled.scans, trainer.detect(detector, unlabelled, "Predicting"), set())
    train_with("with queued scans", queue.path[:ADDED_SCANS])
    train_with("with random scans", unlabelled.scans.path.sample(ADDED_SCANS, random_state=seed))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--steps", type=int, default=400)
    arguments = parser.parse_args()
    with contextlib.chdir(arguments.workspace):
        params = load_params()
        for seed in arguments.seeds:
            compare(stage_manifest("split", params), params, arguments.steps, seed)


if __name__ == "__main__":
    main()
