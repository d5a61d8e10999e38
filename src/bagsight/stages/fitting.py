"""What `tune`, `train` and the ablation share: the data, a way to train on it, and a way to measure on validation."""

from collections.abc import Iterator
from dataclasses import fields

import pandas as pd
from torchvision.models.detection import FasterRCNN

from ..detector.batch_inference import detect_all
from ..detector.inference import Detector
from ..detector.loading import PreparedScans
from ..detector.pools import training_pools
from ..detector.pretrained import initial_network
from ..detector.sampling import Mix, plan_examples
from ..detector.spec import MIN_SCORE, DetectorSpec
from ..detector.training import train_steps
from ..evaluation.measures import Measures, measure
from ..evaluation.operating_point import choose_threshold, scan_scores
from ..files import read_json
from ..params import Params
from ..progress import track
from ..scans.manifest import THREAT, Manifest
from ..scans.scanners import palette_of
from ..tracking.runs import LossCurve
from ..workspace.layout import CHOICE, OUTLINES
from .outputs import stage_manifest, synthetic_manifest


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
            params.classes.keep, **shape, simulated=train.simulated, palette=palette_of(train.colours())
        )
        self.scans = PreparedScans(self.spec)
        self.pretrained = False

    def new_network(self) -> FasterRCNN:
        network, self.pretrained = initial_network(self.spec, self.params.detector.weights, self.params.seed)
        return network

    def train(
        self, network: FasterRCNN, mix: Mix, steps: int, seed: int, label: str, curve: LossCurve, **changes: float
    ) -> Iterator[int]:
        """Yield the number of each finished step. `changes` are to the detector's params."""
        settings = self.params.detector.model_copy(update=changes)
        plan = plan_examples(self.pools, mix, steps * settings.batch_size, settings, seed)
        losses = train_steps(network, plan, self.scans, settings, self.pretrained, seed)
        for step, each in enumerate(track(losses, label, steps), start=1):
            curve.add(step, each)
            yield step

    def detect(self, detector: Detector, manifest: Manifest, label: str) -> pd.DataFrame:
        return detect_all(detector, manifest, label, self.scans)

    def validate(self, detector: Detector) -> Measures:
        return self.measure(self.val, self.detect(detector, self.val, "Validating"))

    def measure(self, scans: Manifest, detections: pd.DataFrame) -> Measures:
        """At the threshold that gives the target detection rate on these scans."""
        threat_scores = scan_scores(scans.scans[scans.scans.status == THREAT], detections).to_numpy()
        threshold = choose_threshold(threat_scores, self.params.threshold.target_tpr, MIN_SCORE)
        return measure(scans, detections, self.spec.classes, threshold)


def chosen_mix() -> Mix:
    choice = read_json(CHOICE)
    return Mix(choice["ratio"], choice["shares"])


def mix_params(mix: Mix) -> dict[str, float]:
    return {"ratio": round(mix.ratio, 4), **{f"share.{name}": round(share, 4) for name, share in mix.shares.items()}}


def validation_metrics(measures: Measures) -> dict[str, dict[str, object]]:
    figures = measures.as_json()
    kept = ("map50", "map50_measurable", "auc", "tpr", "fpr", "ap50")
    return {"val": {"objective": measures.objective(), **{key: figures[key] for key in kept}}}
