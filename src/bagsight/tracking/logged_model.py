"""Run a logged model with its own code and threshold, as the server does."""

import base64
import tempfile
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.exceptions import MlflowException

from ..errors import BagsightError
from ..scans.decoding import UnreadableImage
from ..scans.seen import SEEN_FILE


class LoggedModel:
    def __init__(self, uri: str) -> None:
        try:
            self._model = mlflow.pyfunc.load_model(uri, suppress_warnings=True)
        except (MlflowException, OSError) as error:
            raise BagsightError(f"The model {uri} cannot be loaded: {error}") from error
        metadata = self._model.metadata.metadata or {}
        if "palette" not in metadata:
            raise BagsightError(f"{uri} is not a bagsight model.")
        self.threshold: float = metadata["threshold"]
        self.simulated: bool = metadata["simulated"]
        self.palette: str = metadata["palette"]
        self.classes: list[str] = metadata["classes"]
        self._uri = uri

    def seen(self) -> pd.DataFrame:
        """The scans that it trained and validated on."""
        folder = self._model.metadata.flavors["python_function"]["artifacts"]["detector"]["path"]
        with tempfile.TemporaryDirectory() as scratch:
            model = Path(mlflow.artifacts.download_artifacts(self._uri, dst_path=scratch))
            return pd.read_parquet(model / folder / SEEN_FILE)

    def predict(self, image_file: bytes, threshold: float | None = None) -> dict[str, Any]:
        request = pd.DataFrame({"image": [base64.b64encode(image_file).decode()]})
        try:
            return dict(self._model.predict(request, {"threshold": float(threshold or self.threshold)})[0])
        except MlflowException as error:
            raise UnreadableImage(error.message.removeprefix("image 0: ")) from error
