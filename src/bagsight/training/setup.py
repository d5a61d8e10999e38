"""What `tune`, `train` and the ablation share: the examples, a new network, and the validation split."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ..detector.clearing.learning import learn_familiar
from ..detector.data.examples import training_pools
from ..detector.data.prepared_scans import PreparedScans
from ..detector.data.scale import describe_scale, fit_to_scanner
from ..detector.families import new_spec
from ..detector.inference import Detector
from ..detector.spec import MIN_SCORE
from ..evaluation.measures.measure import Measures, measure_at_target
from ..params.sections import DEFAULT_TPR, Params
from ..progress import say
from ..scans.manifest import Manifest
from ..sources import CARRIED
from ..synthesis.compose.carrying import carried_threats
from ..synthesis.compose.pasting import Paster
from ..synthesis.compose.stock import Stock
from ..synthesis.physics.colour_table import load_colour_table
from ..workspace.layout import CUTOUTS, OUTLINES, SPLIT, SYNTHETIC
from ..workspace.manifests import synthetic_manifest, training_manifest
from ..workspace.sprite_folders import pasted_folders, sprites_to_paste
from .resuming import identify
from .trainer import Trainer

TRAINING_BAGS_MEASURED = 150


class TrainingSetup(Trainer):
    def __init__(self, params: Params, unmixed: bool = False) -> None:
        """`unmixed` leaves out the synthetic scans in which one source stands in for another."""
        self.params = params
        self.manifest = training_manifest(params)
        train, self.val = self.manifest.of_split("train"), self.manifest.of_split("val")
        synthetic = synthetic_manifest()
        if unmixed:
            boxes = synthetic.boxes.merge(synthetic.scans[["path", "source"]], on="path", suffixes=("", "_wanted"))
            synthetic = synthetic.where(~synthetic.scans.path.isin(boxes.path[boxes.source != boxes.source_wanted]))
        recipe = fit_to_scanner(train, params.detector, params.compute.training_processes)
        say(describe_scale(train, params.detector, recipe))
        learnt = {"simulated": train.simulated, "familiar": learn_familiar(train, recipe.familiar_scans)}
        spec = new_spec(params.classes.keep, recipe.model_dump(), **learnt)
        pools = training_pools(train, pd.read_parquet(OUTLINES), synthetic)
        scans = PreparedScans(spec, params.compute.cache_gb)
        stock = Stock(sprites_to_paste(params), pools.threat, spec.scale, recipe.threat_px)
        if recipe.pastes.get(CARRIED):
            stock.carry(carried_threats(pools, scans))
        super().__init__(recipe, params.seed, pools, scans, Paster(stock, load_colour_table(CUTOUTS), scans))

    def identity(
        self, stage: str, inputs: Iterable[Path] = (), sections: Iterable[str] = (), more: object = None
    ) -> str:
        """Of all that a checkpoint rests on. Call `new_network` first."""
        data = [SPLIT, SYNTHETIC, OUTLINES, *pasted_folders(self.params), Path(self.params.detector.weights)]
        return identify(
            stage,
            self.params,
            ["detector", "classes", *sections],
            [*data, *inputs],
            self.pretrained,
            self.recipe.batch_size,
            more,
        )

    def validate(self, detector: Detector) -> Measures:
        return self.measure(self.val, self.detect(detector, self.val, "Validating"))

    def training_map50(self, detector: Detector) -> float | None:
        """On some of the threat scans that it has learnt from. Where even this is low, longer training helps."""
        threats = self.manifest.of_split("train").boxed_threats()
        chosen = threats.scans.sample(frac=1, random_state=0).drop_duplicates("group").path[:TRAINING_BAGS_MEASURED]
        sample = threats.where(threats.scans.path.isin(chosen))
        return self.measure(sample, self.detect(detector, sample, "Measuring on training scans")).mean("ap50")

    def measure(self, scans: Manifest, detections: pd.DataFrame) -> Measures:
        """At a fixed target, so that no change to the section `threshold` trains anything."""
        return measure_at_target(scans, detections, self.spec.classes, DEFAULT_TPR, MIN_SCORE)
