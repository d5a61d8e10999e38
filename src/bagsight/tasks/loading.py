"""Which model a command means, and `bagsight.load`."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import BagsightError
from ..evaluation.targets import was_set_for_other_targets
from ..evaluation.verdict import REFUSED
from ..params.loading import PARAMS_FILE, load_params
from ..progress import warn
from ..scans.pixels.decoding import UnreadableImage
from ..scans.pixels.encoding import AnyImage, as_file
from ..tracking.registry.versions import CANDIDATE, CHAMPION, Version, find_version, get_version
from ..tracking.serving.logged_model import DownloadedModel, LoggedModel
from ..tracking.store.location import has_shared_store, model_name
from ..workspace.finding import find_workspace, holds_demo
from ..workspace.recovery import open_store

SIMULATED = "this model was trained on simulated bags. It says nothing about real ones."
OTHER_TARGETS = (
    "this model's threshold was set for other targets than those in params.yaml. `dvc repro` makes a version with "
    "those, and `bagsight status` says whether the gate has refused it."
)


class Model:
    """A trained detector, with the code and the threshold that it was registered with."""

    def __init__(self, logged: LoggedModel) -> None:
        self._logged, self.classes, self.threshold = logged, logged.classes, logged.threshold

    def predict(self, image: AnyImage, threshold: float | None = None) -> dict[str, Any]:
        """For a path, a file's bytes, a Pillow image or an RGB array. One that cannot be read is a `BagsightError`."""
        try:
            return self._logged.predict(as_file(image), threshold)
        except UnreadableImage as error:
            name = os.fspath(image) if isinstance(image, str | os.PathLike) else "The image"
            raise UnreadableImage(f"{name}: {error}") from error


def load(uri: str | os.PathLike[str] | None = None) -> Model:
    """By an MLflow model URI or a model's folder. Without one, the champion of the workspace that this runs in."""
    return Model(load_logged(None if uri is None else os.fspath(uri)))


def load_logged(uri: str | None) -> LoggedModel:
    model = LoggedModel(find_model(uri))
    if model.simulated:
        warn(SIMULATED)
    if not model.checks_scans:
        warn(
            "this model is from an earlier bagsight, and may clear a blank, opaque or unfamiliar scan. Train it again."
        )
    return model


@contextmanager
def downloaded(uri: str) -> Iterator[DownloadedModel]:
    with tempfile.TemporaryDirectory(prefix="bagsight-") as scratch:
        model = DownloadedModel(uri, Path(scratch))
        if model.simulated:
            warn(SIMULATED)
        if _has_other_targets(model):
            warn(OTHER_TARGETS)
        yield model


def _has_other_targets(model: DownloadedModel) -> bool:
    """Than the workspace's, as after a refusal. A mistake in the params must not keep a model from being used."""
    with suppress(BagsightError):
        return was_set_for_other_targets(model.files, load_params(find_workspace() / PARAMS_FILE).threshold)
    return False


def find_model(uri: str | None) -> str:
    """Its URI, with the store open that holds it."""
    if uri is not None and (has_shared_store() or not uri.startswith(("models:", "runs:"))):
        return uri
    if not open_store(workspace := find_workspace()):
        raise BagsightError(f"Nothing has been trained in {workspace} yet. Run `dvc repro`, or name a model's folder.")
    if uri is not None:
        return uri
    name = model_name(holds_demo(workspace))
    version = find_version(name, CHAMPION)
    if version is None and (version := find_version(name, CANDIDATE)):
        warn(f"{name} has no champion, so this is its candidate, version {version.number}.")
        if version.tags.get("verdict") == REFUSED:
            warn(f"the gate refused that version:\n{version.tags.get('reasons', '')}")
    if version is None:
        raise BagsightError(f"No version of {name} is registered yet. Run `dvc repro`, or give --model.")
    return version.uri


def version_at(uri: str) -> Version | None:
    """None for a URI that does not name one of the registry's."""
    if named := re.fullmatch(r"models:/([\w-]+)(?:/(\d+)|@(\w+))", uri):
        return get_version(named[1], int(named[2])) if named[2] else find_version(named[1], named[3])
    return None
