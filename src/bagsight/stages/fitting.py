"""What `tune`, `train` and the ablation share: the data, a way to train on it, and a way to measure on validation."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd
from torchvision.models.detection import FasterRCNN

from ..detector.batch_inference import detection_table
from ..detector.inference import Detector
from ..detector.loading import PreparedScans
from ..detector.pools import training_pools
from ..detector.pretrained import initial_network
from ..detector.sampling import Mix, plan_examples
from ..detector.spec import MIN_SCORE, DetectorSpec
from ..detector.training import DetectorTraining
from ..evaluation.measures import Measures, measure
from ..evaluation.operating_point import choose_threshold, scan_scores
from ..files import read_json
from ..parallel import in_threads
from ..params import Params
from ..scans.manifest import THREAT, Manifest
from ..scans.scanners import palette_of
from ..workspace.layout import CHOICE, OUTLINES, OUTPUTS
from .outputs import stage_manifest, synthetic_manifest
from .resuming import identify


class Fitting:
    def __init__(self, params: Params, unmixed: bool = False) -> None:
        """`unmixed` leaves out the synthetic scans in which one source stands in for another."""
        self.params = params
        self.manifest = stage_manifest("split", params)
        train, self.val = self.manifest.of_split("train"), self.manifest.of_split("val")
        synthetic = synthetic_manifest()
        if unmixed:
            boxes = synthetic.boxes.merge(synthetic.scans[["path", "source"]], on="path", suffixes=("", "_wanted"))
            synthetic = synthetic.where(~synthetic.scans.path.isin(boxes.path[boxes.source != boxes.source_wanted]))
        self.pools = training_pools(train, pd.read_parquet(OUTLINES), synthetic)
        shape = params.detector.model_dump(include={field.name for field in fields(DetectorSpec)})
        self.spec = DetectorSpec(
            params.classes.keep, **shape, simulated=train.simulated, palette=palette_of(train.sample_colours())
        )
        self.scans = PreparedScans(self.spec, params.compute.cache_gb)
        self.pretrained = False

    def new_network(self) -> FasterRCNN:
        network, self.pretrained = initial_network(self.spec, self.params.detector.weights, self.params.seed)
        return network

    def identity(self, inputs: Iterable[Path] = (), sections: Iterable[str] = (), more: object = None) -> str:
        """Of all that a checkpoint rests on. Call `new_network` first."""
        data = [OUTPUTS / "split", OUTPUTS / "synthesize", OUTLINES, Path(self.params.detector.weights)]
        return identify(self.params, ["detector", "classes", *sections], [*data, *inputs], self.pretrained, more)

    def training(self, network: FasterRCNN, mix: Mix, steps: int, seed: int, **changes: float) -> DetectorTraining:
        """`changes` are to the detector's params."""
        settings = self.params.detector.model_copy(update=changes)
        plan = plan_examples(self.pools, mix, steps * settings.batch_size, settings, seed)
        return DetectorTraining(network, plan, self.scans, settings, self.pretrained, seed)

    def detect(self, detector: Detector, manifest: Manifest, label: str) -> pd.DataFrame:
        """Scans that are looked at again are not decoded again."""
        prepared = in_threads(self.scans.get, (manifest.root / path for path in manifest.scans.path))
        return detection_table(manifest, map(detector.detect_in, prepared), label)

    def validate(self, detector: Detector) -> Measures:
        return measure_at_target(self.val, self.detect(detector, self.val, "Validating"), self.params)


def measure_at_target(scans: Manifest, detections: pd.DataFrame, params: Params) -> Measures:
    """At the threshold that gives the target detection rate on these scans."""
    threat_scores = scan_scores(scans.scans[scans.scans.status == THREAT], detections).to_numpy()
    threshold = choose_threshold(threat_scores, params.threshold.target_tpr, MIN_SCORE)
    return measure(scans, detections, params.classes.keep, threshold)


def chosen_mix() -> Mix:
    choice = read_json(CHOICE)
    return Mix(choice["ratio"], choice["shares"])


def mix_params(mix: Mix) -> dict[str, float]:
    return {"ratio": round(mix.ratio, 4), **{f"share.{name}": round(share, 4) for name, share in mix.shares.items()}}


def accuracy(measures: Measures) -> dict[str, Any]:
    """The figures that no threshold changes."""
    figures = measures.as_json()
    kept = ("map50", "map50_measurable", "auc", "ap50")
    return {"objective": measures.objective(), **{key: figures[key] for key in kept}}


def validation_metrics(measures: Measures) -> dict[str, dict[str, Any]]:
    return {"val": accuracy(measures) | {key: measures.as_json()[key] for key in ("tpr", "fpr")}}
