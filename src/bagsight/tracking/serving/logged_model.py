"""Run a logged model with its own code and threshold, as the server does."""

import base64
import sys
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model

from ...detector.batch_inference import Detect, SavedDetector
from ...detector.spec import MIN_SCORE
from ...errors import BagsightError
from ...scans.detections import Detections
from ...scans.pixels.decoding import UnreadableImage, read_image_bytes
from ...scans.seen import SEEN_FILE


class LoggedModel:
    def __init__(self, uri: str) -> None:
        try:
            self._model = mlflow.pyfunc.load_model(uri, suppress_warnings=True)
        except (MlflowException, OSError) as error:
            raise BagsightError(f"The model {uri} cannot be loaded: {error}") from error
        metadata = _metadata(self._model.metadata, uri)
        self.threshold: float = metadata["threshold"]
        self.simulated: bool = metadata["simulated"]
        self.classes: list[str] = metadata["classes"]
        # One that an earlier release logged does not.
        self.checks_scans = "cannot_clear" in self._model.metadata.get_output_schema().input_names()
        if not self.checks_scans and "openvino" in sys.modules:
            # That release's code makes its first calls in several threads.
            from ...detector.runtimes.openvino_runtime import set_up_bindings

            set_up_bindings()

    def predict(self, image_file: bytes, threshold: float | None = None) -> dict[str, Any]:
        if threshold is not None and not MIN_SCORE <= threshold <= 1:
            raise BagsightError(f"The threshold must be between {MIN_SCORE} and 1, not {threshold}.")
        request = pd.DataFrame({"image": [base64.b64encode(image_file).decode()]})
        try:
            return dict(self._model.predict(request, {"threshold": float(threshold or self.threshold)})[0])
        except MlflowException as error:
            raise UnreadableImage(error.message.removeprefix("image 0: ")) from error


class DownloadedModel:
    """A registered version in a folder, where every process that scores scans can load it."""

    def __init__(self, uri: str, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            folder = Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(folder)))
            model = Model.load(folder)
        except (MlflowException, OSError) as error:
            raise BagsightError(f"The model {uri} cannot be loaded: {error}") from error
        metadata = _metadata(model, uri)
        self.threshold: float = metadata["threshold"]
        self.classes: list[str] = metadata["classes"]
        self.detector = SavedDetector(folder, _load_logged)
        self.simulated: bool = metadata["simulated"]
        # The weights, the spec and the records of its training.
        self.files = folder / model.flavors["python_function"]["artifacts"]["detector"]["path"]
        # The scans that it trained and validated on.
        self.seen = pd.read_parquet(self.files / SEEN_FILE)


def _load_logged(folder: Path) -> Detect:
    model = LoggedModel(str(folder))
    return lambda file: Detections.from_prediction(model.predict(read_image_bytes(file), MIN_SCORE))


def _metadata(model: Model, uri: str) -> dict[str, Any]:
    if not {"format", "classes", "threshold", "simulated"} <= set(model.metadata or {}):
        raise BagsightError(f"{uri} is not a bagsight model.")
    return dict(model.metadata or {})
