"""What `tune`, `train` and the ablation share: the examples, a new network, and the validation split."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ..checkpoints import Checkpoint
from ..detector.batch_inference import detection_table
from ..detector.clearing.learning import learn_familiar
from ..detector.data.examples import training_pools
from ..detector.data.mix import Mix
from ..detector.data.prepared_scans import PreparedScans
from ..detector.data.sampling import plan_examples
from ..detector.data.scale import describe_scale, fit_to_scanner
from ..detector.families import new_spec
from ..detector.inference import Detector
from ..detector.network import Network
from ..detector.pretrained import initial_network
from ..detector.spec import MIN_SCORE
from ..detector.training import train_detector
from ..evaluation.measures.measure import Measures, measure_at_target
from ..losses import Steps
from ..parallel import in_threads
from ..params.sections import Params
from ..progress import say
from ..scans.manifest import MODEL_LABELLED, Manifest
from ..synthesis.compose.pasting import Paster
from ..synthesis.compose.stock import Stock
from ..synthesis.physics.colour_table import load_colour_table
from ..workspace.layout import CUTOUTS, OUTLINES, SPLIT, SYNTHETIC
from ..workspace.manifests import synthetic_manifest, training_manifest
from ..workspace.sprite_folders import pasted_folders, sprites_to_paste
from .resuming import identify

TRAINING_BAGS_MEASURED = 150


class TrainingSetup:
    def __init__(self, params: Params, unmixed: bool = False) -> None:
        """`unmixed` leaves out the synthetic scans in which one source stands in for another."""
        self.params = params
        self.manifest = training_manifest(params)
        train, self.val = self.manifest.of_split("train"), self.manifest.of_split("val")
        synthetic = synthetic_manifest()
        if unmixed:
            boxes = synthetic.boxes.merge(synthetic.scans[["path", "source"]], on="path", suffixes=("", "_wanted"))
            synthetic = synthetic.where(~synthetic.scans.path.isin(boxes.path[boxes.source != boxes.source_wanted]))
        self.pools = training_pools(train, pd.read_parquet(OUTLINES), synthetic)
        # The section `detector`, as it applies to these scans.
        self.recipe = fit_to_scanner(train, params.detector, params.compute.training_processes)
        if MODEL_LABELLED in train.scans:
            # What the first detector has missed must not be learnt as background.
            self.recipe = self.recipe.model_copy(update={"clear_parts": False})
        say(describe_scale(train, params.detector, self.recipe))
        learnt = {"simulated": train.simulated, "familiar": learn_familiar(train)}
        self.spec = new_spec(params.classes.keep, self.recipe.model_dump(), **learnt)
        self.scans = PreparedScans(self.spec, params.compute.cache_gb)
        stock = Stock(sprites_to_paste(params), self.pools.threat, self.spec.scale, self.recipe.threat_px)
        self._paster = Paster(stock, load_colour_table(CUTOUTS), self.scans)
        self.pretrained = False

    def new_network(self) -> Network:
        network, self.pretrained = initial_network(self.spec, self.params.detector.weights, self.params.seed)
        return network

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

    def train(
        self, network: Network, mix: Mix, steps: int, seed: int, checkpoint: Checkpoint, **changes: object
    ) -> Steps:
        """`changes` are to the detector's params."""
        settings = self.recipe.model_copy(update=changes)
        plan = plan_examples(self.pools, mix, steps * settings.examples_per_step, settings, seed)
        return train_detector(network, plan, self.scans, settings, seed, self.pretrained, checkpoint, self._paster)

    def detect(self, detector: Detector, manifest: Manifest, label: str) -> pd.DataFrame:
        """Scans that are looked at again are not decoded again."""
        prepared = in_threads(self.scans.get, (manifest.root / path for path in manifest.scans.path))
        return detection_table(manifest, map(detector.detect_in, prepared), label)

    def validate(self, detector: Detector) -> Measures:
        return self.measure(self.val, self.detect(detector, self.val, "Validating"))

    def training_map50(self, detector: Detector) -> float | None:
        """On some of the threat scans that it has learnt from. Where even this is low, longer training helps."""
        threats = self.manifest.of_split("train").boxed_threats()
        chosen = threats.scans.sample(frac=1, random_state=0).drop_duplicates("group").path[:TRAINING_BAGS_MEASURED]
        sample = threats.where(threats.scans.path.isin(chosen))
        return self.measure(sample, self.detect(detector, sample, "Measuring on training scans")).mean("ap50")

    def measure(self, scans: Manifest, detections: pd.DataFrame) -> Measures:
        return measure_at_target(scans, detections, self.spec.classes, self.params.threshold.target_tpr, MIN_SCORE)
