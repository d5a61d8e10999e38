"""For data without boxes: a detector that learns from photos, and then from what it finds in the class folders.

It trains on benign bags alone, with its finds pasted in. In their own scans, each missed threat would be background.
"""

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
from ..detector.inference import Detector
from ..detector.runtimes.pytorch_runtime import PytorchRuntime
from ..detector.sure_boxes import look_alikes, surest_boxes
from ..errors import BagsightError
from ..params.sections import DetectorParams, Params
from ..scans.boxes import XYXY
from ..scans.manifest import BENIGN, Manifest
from ..sources import CARRIED, MODELLED
from ..synthesis.compose.carrying import carried_box
from ..synthesis.compose.pasting import Paster
from ..synthesis.compose.shapes import Shape
from ..synthesis.compose.stock import Guess, Stock
from ..synthesis.cutouts.harmless import harmless_objects
from ..synthesis.cutouts.patches import one_scan_a_bag
from ..synthesis.generators.modelling import model_photos
from ..synthesis.physics.colour_table import COLOUR_BAGS, ColourTable, learn_colour_table
from ..synthesis.sprites import HARMLESS, load_index, save_sprites
from ..tracking.loss_curve import LossCurve
from ..workspace.layout import SPLIT
from .resuming import identify, stage_checkpoints
from .trainer import Trainer

STAGE = "find_boxes"
MAX_THREAT_SCANS, MAX_BENIGN_SCANS = 1000, 100
# In a round. The last search takes any number.
SCANS_PER_BAG = 2
LAST_VIEWS = 2
# It need only find the threats that lie free, and must find them whole, be they long or thin.
GUESS = Guess(lengths=(0.85, 1.8), darker=0.55, spread=0.35, heap=0, decoys=0.6, longer=0.8, thinner=0.7)
# So coarse a picture shows a threat's outline, which a photo has, and little of its inside, which a photo lacks.
THREAT_PX, WINDOW_PX = 50, 192
HIGHEST_RATE = 0.002
ROUND_PASTES = {MODELLED: 0.3, CARRIED: 0.5}
# Of its class's margin. The rest is added to a find each round, since a box tends to fall short of thin ends.
MARGIN_KEPT = 0.55


@contextmanager
def searched_training_scans(manifest: Manifest, params: Params) -> Iterator[tuple[Manifest, pd.DataFrame]]:
    """The scans that were searched, and the detections in them. The checkpoints are kept until the block ends."""
    train, settings = manifest.of_split("train"), params.find_boxes
    recipe = fit_to_scanner(train, _recipe(params.detector))
    spec = new_spec(params.classes.keep, recipe.model_dump(), simulated=train.simulated)
    scans = PreparedScans(spec, params.compute.cache_gb)
    colours = learn_colour_table(one_scan_a_bag(train, COLOUR_BAGS))
    stock = _modelled_photos(manifest, colours, spec.scale, recipe.threat_px, params.seed)
    trainer = Trainer(recipe, params.seed, benign_pools(train), scans, Paster(stock, colours, scans))
    network, searched = trainer.new_network(), _sample(train)
    each_round = searched.where(searched.scans.groupby("group").cumcount() < SCANS_PER_BAG)
    rounds = min(settings.rounds, settings.steps // 2)
    round_steps = settings.steps // 2 // max(rounds, 1)
    inputs = [SPLIT, Path(recipe.weights)]
    identity = identify(STAGE, params, [STAGE, "detector", "classes"], inputs, trainer.pretrained)
    with (
        stage_checkpoints(STAGE, identity, params) as checkpoints,
        checkpoints.start_run("find-boxes", manifest, "detector", STAGE) as run,
    ):
        checkpoint, steps = checkpoints.open("Learning from photos"), settings.steps - rounds * round_steps
        curve = checkpoint.keep("curve", LossCurve(run, steps))
        curve.add_all(trainer.train(network, REAL_ONLY, steps, params.seed, checkpoint))
        for number, share in enumerate(settings.sure_share * np.linspace(0.5, 1, rounds), start=1):
            name = f"Round {number} of {rounds}"
            found = trainer.detect(trainer.quick_detector(network), each_round, f"{name}, searching")
            stock.carry(_finds(each_round, found, share, scans, stock))
            changes = {"pastes": ROUND_PASTES, "learning_rate": recipe.learning_rate / 2}
            checkpoint = checkpoints.open(name)
            list(trainer.train(network, REAL_ONLY, round_steps, params.seed + number, checkpoint, **changes))
        detector = Detector(replace(spec, views=LAST_VIEWS), PytorchRuntime(network, in_bfloat16=True))
        yield searched, trainer.detect(detector, searched, "Finding boxes")


def _recipe(given: DetectorParams) -> DetectorParams:
    changes = {
        "threat_px": min(given.threat_px, THREAT_PX),
        "scale": None,
        "window_px": min(given.window_px or WINDOW_PX, WINDOW_PX),
        "batch_size": given.batch_size * 3 // 2,
        "learning_rate": max(min(2 * given.learning_rate, HIGHEST_RATE), given.learning_rate),
        "scaling": (0.8, 1.25),
        "pastes": {MODELLED: 0.8},
        "mining_rounds": 0,
        "closing_share": 0.0,
        "views": 1,
    }
    return given.model_copy(update=changes)


def _modelled_photos(manifest: Manifest, colours: ColourTable, scale: float, threat_px: int, seed: int) -> Stock:
    train = manifest.of_split("train")
    harmless = harmless_objects(train, colours, usual_threat_px(train) * np.array([0.5, 1, 2]))
    modelled, left_out = model_photos(manifest.root, manifest.photos, harmless, colours, seed)
    if lacking := sorted(set(train.scans.labels.explode().dropna()) - {each.label for each in modelled}):
        reasons = "".join(f"\n  - {reason}: {count:,}" for reason, count in left_out.reason.value_counts().items())
        raise BagsightError(
            f"No scan in {manifest.root} has a box, and no photo of {', '.join(lacking)} can be used. "
            f"Add photos of single objects on a plain background. These were left out:{reasons}"
        )
    with tempfile.TemporaryDirectory() as scratch:
        save_sprites(Path(scratch), [*modelled, *harmless])
        return Stock(load_index(Path(scratch)), [], scale, threat_px, GUESS)


def _finds(
    searched: Manifest, found: pd.DataFrame, sure_share: float, scans: PreparedScans, stock: Stock
) -> Iterator[tuple[str, Shape]]:
    surest = surest_boxes(searched, found, sure_share)
    for rows, are_threats in ((surest, True), (look_alikes(searched, found, surest), False)):
        for path, label, xyxy in zip(rows.path, rows.label, rows[XYXY].to_numpy(), strict=True):
            margin = MARGIN_KEPT * stock.margins.get(label, 0)
            if shape := carried_box(scans.get(searched.root / path), xyxy, margin):
                yield (label if are_threats else HARMLESS), shape


def _sample(train: Manifest) -> Manifest:
    shuffled = train.scans.sample(frac=1, random_state=0)
    room = np.where(shuffled.status == BENIGN, MAX_BENIGN_SCANS, MAX_THREAT_SCANS)
    return replace(train, scans=shuffled[shuffled.groupby("status").cumcount() < room].sort_index(ignore_index=True))
