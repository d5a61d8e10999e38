"""What `tune` and `train` share: the data, a way to train on it, and a way to measure on validation."""

from collections.abc import Iterator
from dataclasses import fields

from torchvision.models.detection import FasterRCNN

from ..detector.batch_inference import detect_all
from ..detector.inference import Detector
from ..detector.loading import PreparedScans
from ..detector.pretrained import initial_network
from ..detector.sampling import plan_examples, training_pools
from ..detector.spec import MIN_SCORE, DetectorSpec
from ..detector.training import train_steps
from ..evaluation.measures import Measures, measure
from ..evaluation.operating_point import choose_threshold, scan_scores
from ..params import Params
from ..progress import track
from ..scans.manifest import THREAT
from ..scans.scanners import palette_of
from ..tracking.runs import LossCurve
from .outputs import stage_manifest, synthetic_manifest


class Fitting:
    def __init__(self, params: Params) -> None:
        self.params = params
        self.manifest = stage_manifest("split", params)
        train, self.val = self.manifest.of_split("train"), self.manifest.of_split("val")
        self.pools = training_pools(train, synthetic_manifest())
        shape = params.detector.model_dump(include={field.name for field in fields(DetectorSpec)})
        self.spec = DetectorSpec(
            params.classes.keep, **shape, simulated=train.simulated, palette=palette_of(train.colours())
        )
        self._scans = PreparedScans(self.spec)
        self.pretrained = False

    def new_network(self) -> FasterRCNN:
        network, self.pretrained = initial_network(self.spec, self.params.detector.weights, self.params.seed)
        return network

    def train(
        self, network: FasterRCNN, ratio: float, steps: int, seed: int, label: str, curve: LossCurve
    ) -> Iterator[int]:
        """Yield the number of each finished step."""
        settings = self.params.detector
        plan = plan_examples(self.pools, ratio, steps * settings.batch_size, settings, seed)
        losses = train_steps(network, plan, self._scans, settings, self.pretrained, seed)
        for step, each in enumerate(track(losses, label, steps), start=1):
            curve.add(step, each)
            yield step

    def validate(self, network: FasterRCNN) -> Measures:
        """At the threshold that gives the target detection rate on these scans."""
        detections = detect_all(Detector(self.spec, network), self.val, "Validating")
        threat_scores = scan_scores(self.val.scans[self.val.scans.status == THREAT], detections).to_numpy()
        threshold = choose_threshold(threat_scores, self.params.threshold.target_tpr, MIN_SCORE)
        return measure(self.val, detections, self.spec.classes, threshold)


def validation_metrics(measures: Measures) -> dict[str, dict[str, object]]:
    figures = measures.as_json()
    return {
        "val": {"objective": measures.objective(), **{k: figures[k] for k in ("map50", "auc", "tpr", "fpr", "ap50")}}
    }
