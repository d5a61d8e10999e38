"""Train a network on some examples, and run it on scans that are decoded once for both."""

from dataclasses import dataclass

import pandas as pd

from ..checkpoints import Checkpoint
from ..detector.batch_inference import detection_table
from ..detector.data.examples import ExamplePools
from ..detector.data.mix import Mix
from ..detector.data.prepared_scans import PreparedScans
from ..detector.data.sampling import plan_examples
from ..detector.data.windows import Projector
from ..detector.inference import Detector
from ..detector.network import Network
from ..detector.pretrained import initial_network
from ..detector.runtimes.pytorch_runtime import PytorchRuntime
from ..detector.spec import DetectorSpec
from ..detector.training import train_detector
from ..losses import Steps
from ..parallel import in_threads
from ..params.sections import DetectorParams
from ..scans.manifest import Manifest


@dataclass
class Trainer:
    # The section `detector`, as it applies to these scans.
    recipe: DetectorParams
    seed: int
    pools: ExamplePools
    scans: PreparedScans
    projector: Projector | None = None
    # Of the network that was made last.
    pretrained: bool = False

    @property
    def spec(self) -> DetectorSpec:
        return self.scans.spec

    def new_network(self) -> Network:
        network, self.pretrained = initial_network(self.spec, self.recipe.weights, self.seed)
        return network

    def train(
        self, network: Network, mix: Mix, steps: int, seed: int, checkpoint: Checkpoint, **changes: object
    ) -> Steps:
        """`changes` are to the recipe."""
        settings = mix.applied_to(self.recipe).model_copy(update=changes)
        plan = plan_examples(self.pools, mix, steps * settings.examples_per_step, settings, seed)
        return train_detector(network, plan, self.scans, settings, seed, self.pretrained, checkpoint, self.projector)

    def quick_detector(self, network: Network) -> Detector:
        """Its scores differ a little from those that ship, so it sets no threshold."""
        return Detector(self.spec, PytorchRuntime(network, in_bfloat16=True))

    def detect(self, detector: Detector, manifest: Manifest, label: str) -> pd.DataFrame:
        prepared = in_threads(self.scans.get, (manifest.root / path for path in manifest.scans.path))
        return detection_table(manifest, map(detector.detect_in, prepared), label)
