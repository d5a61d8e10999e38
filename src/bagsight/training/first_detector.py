"""For data without boxes: a detector that has learnt from photos alone, and what it finds in the training scans."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..detector.data.examples import benign_pools
from ..detector.data.mix import REAL_ONLY
from ..detector.data.prepared_scans import PreparedScans
from ..detector.data.scale import fit_to_scanner, usual_threat_px
from ..detector.families import new_spec
from ..errors import BagsightError
from ..params.sections import Params
from ..scans.manifest import BENIGN, Manifest
from ..sources import MODELLED
from ..synthesis.compose.pasting import Paster
from ..synthesis.compose.stock import Guess, Stock
from ..synthesis.cutouts.harmless import harmless_objects
from ..synthesis.cutouts.patches import one_scan_a_bag
from ..synthesis.generators.modelling import model_photos
from ..synthesis.physics.colour_table import COLOUR_BAGS, learn_colour_table
from ..synthesis.sprites import load_index, save_sprites
from ..tracking.loss_curve import LossCurve
from ..workspace.layout import SPLIT
from .resuming import identify, stage_checkpoints
from .trainer import Trainer

STAGE = "find_boxes"
MAX_THREAT_SCANS, MAX_BENIGN_SCANS = 1000, 100
VIEWS = 2
# It need only find the threats that lie free, and must find them whole, be they long or thin.
GUESS = Guess(lengths=(0.7, 2.4), darker=0.7, spread=0.4, heap=0)
# Of `threat_px`, so that the longest guess fits in a window.
COARSER = 0.7


@contextmanager
def searched_training_scans(manifest: Manifest, params: Params) -> Iterator[tuple[Manifest, pd.DataFrame]]:
    """The scans that were searched, and the detections in them. The checkpoint is kept until the block ends."""
    train = manifest.of_split("train")
    changes = {"pastes": {MODELLED: 1.0}, "mining_rounds": 1, "closing_share": 0.0, "views": VIEWS}
    changes |= {"threat_px": round(COARSER * params.detector.threat_px)}
    recipe = fit_to_scanner(train, params.detector.model_copy(update=changes))
    spec = new_spec(params.classes.keep, recipe.model_dump(), simulated=train.simulated)
    scans, colours = (
        PreparedScans(spec, params.compute.cache_gb),
        learn_colour_table(one_scan_a_bag(train, COLOUR_BAGS)),
    )
    harmless = harmless_objects(train, colours, usual_threat_px(train) * np.array([0.5, 1, 2]))
    modelled, left_out = model_photos(manifest.root, manifest.photos, harmless, colours, params.seed)
    if lacking := sorted(set(train.scans.labels.explode().dropna()) - {each.label for each in modelled}):
        reasons = "".join(f"\n  - {reason}: {count:,}" for reason, count in left_out.reason.value_counts().items())
        raise BagsightError(
            f"No scan in {manifest.root} has a box, and no photo of {', '.join(lacking)} can be used. "
            f"Add photos of single objects on a plain background. These were left out:{reasons}"
        )
    with tempfile.TemporaryDirectory() as scratch:
        save_sprites(Path(scratch), [*modelled, *harmless])
        paster = Paster(Stock(load_index(Path(scratch)), [], spec.scale, recipe.threat_px, GUESS), colours, scans)

    trainer = Trainer(recipe, params.seed, benign_pools(train), scans, paster)
    network, steps = trainer.new_network(), params.find_boxes.steps
    inputs = [SPLIT, Path(recipe.weights)]
    identity = identify(STAGE, params, ["detector", "classes"], inputs, steps, trainer.pretrained)
    with (
        stage_checkpoints(STAGE, identity, params) as checkpoints,
        checkpoints.start_run("find-boxes", manifest, "detector", STAGE) as run,
    ):
        checkpoint = checkpoints.open("Learning from photos")
        curve = checkpoint.keep("curve", LossCurve(run, steps))
        curve.add_all(trainer.train(network, REAL_ONLY, steps, params.seed, checkpoint))
        searched = _sample(train)
        yield searched, trainer.detect(trainer.quick_detector(network), searched, "Finding boxes")


def _sample(train: Manifest) -> Manifest:
    shuffled = train.scans.sample(frac=1, random_state=0)
    room = np.where(shuffled.status == BENIGN, MAX_BENIGN_SCANS, MAX_THREAT_SCANS)
    return replace(train, scans=shuffled[shuffled.groupby("status").cumcount() < room].sort_index(ignore_index=True))
