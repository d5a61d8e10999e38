"""MLflow runs that carry their lineage: git commit, data hash, resolved params, seed and hardware."""

import itertools
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput
from mlflow.exceptions import MlflowException
from PIL import Image

from ..detector.model_hashes import model_hash
from ..files import write_text
from ..params.sections import Params
from ..scans.manifest import Manifest
from .holds import experiment_name
from .liveness import beating, signs_of_life
from .store.connection import open_experiment

WEIGHTS_TAG, MODEL_TAG, ERROR_TAG = "weights_hash", "model_hash", "error"
PARAMS_ARTIFACT = "params.json"
MAX_DATASET_NAME = 200


class Run:
    def __init__(self, run_id: str) -> None:
        self.id = run_id

    def log_params(self, params: Mapping[str, Any]) -> None:
        mlflow.log_params(dict(params), run_id=self.id)

    def log_metrics(self, metrics: Mapping[str, Any], step: int = 0) -> None:
        """Nested keys are joined with dots. What is not a number is left out."""
        numbers = {key: value for key, value in flatten(metrics).items() if isinstance(value, int | float)}
        mlflow.log_metrics(numbers, step, run_id=self.id)

    def log_image(self, image: Image.Image, name: str) -> None:
        mlflow.MlflowClient().log_image(self.id, image, name)

    def log_folder(self, folder: Path, name: str | None = None) -> None:
        mlflow.log_artifacts(str(folder), name, run_id=self.id)

    def log_json(self, content: Mapping[str, Any], name: str) -> None:
        mlflow.log_dict(dict(content), name, run_id=self.id)

    def read_json(self, name: str) -> Any:
        """None if the run has no such artifact."""
        return mlflow.artifacts.load_dict(f"runs:/{self.id}/{name}") if self.has_artifact(name) else None

    def has_artifact(self, name: str) -> bool:
        return name in [each.path for each in mlflow.MlflowClient().list_artifacts(self.id)]

    def describe(self, name: str, description: str, data: str, digest: str) -> None:
        """With what MLflow's table of runs shows by default: the name, and a data set."""
        client = mlflow.MlflowClient()
        client.update_run(self.id, name=name)
        self.set_tag("mlflow.note.content", description)
        if not ((inputs := client.get_run(self.id).inputs) and inputs.dataset_inputs):
            client.log_inputs(self.id, [DatasetInput(Dataset(data[:MAX_DATASET_NAME], digest, "code", "{}"))])

    def download(self, name: str, folder: Path) -> None:
        mlflow.artifacts.download_artifacts(run_id=self.id, artifact_path=name, dst_path=str(folder))

    def last_step(self, metric: str) -> int:
        return max((each.step for each in mlflow.MlflowClient().get_metric_history(self.id, metric)), default=0)

    def tags(self) -> dict[str, str]:
        return dict(mlflow.get_run(self.id).data.tags)

    def set_tag(self, key: str, value: str) -> None:
        mlflow.MlflowClient().set_tag(self.id, key, value)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


@contextmanager
def start_run(
    name: str, params: Params, manifest: Manifest, *sections: str, id_file: Path | None = None
) -> Iterator[Run]:
    """`sections` are the params that bear on the run; all are kept in params.json. Runs inside this one nest.

    With an `id_file`, a later process goes on in the same run.
    """
    from ..hardware import describe_hardware  # Here, as it imports PyTorch, which the last stages do without.

    if mlflow.active_run() is None:
        open_experiment(manifest.simulated)
    resolved = params.model_dump(mode="json")
    tags = {
        "stage": os.environ.get("DVC_STAGE", name).partition("@")[0],
        "data": "simulated" if manifest.simulated else "real",
        "data_hash": manifest.data_hash(),
        "hardware": describe_hardware(),
        "bagsight_version": version("bagsight"),
        "git_commit": _git("rev-parse", "HEAD") or "none",
        "git_dirty": str(
            bool(_git("status", "--porcelain", "--", "params.yaml", "dvc.yaml", "data.dvc", "src"))
        ).lower(),
    }
    if experiment := experiment_name():
        tags["dvc_experiment"] = experiment
    resumed = _resumable(id_file)
    with active_run(resumed, None if resumed else _unique(name), tags) as run:
        if id_file:
            write_text(id_file, run.id)
        # A resumed run keeps the name that its preset had then.
        run.log_params(flatten({key: resolved[key] for key in ("seed", *sections, *([] if resumed else ["preset"]))}))
        run.log_json(resolved, PARAMS_ARTIFACT)
        yield run


@contextmanager
def active_run(run_id: str | None, name: str | None = None, tags: Mapping[str, str] | None = None) -> Iterator[Run]:
    """A run that shows signs of life, and records why it failed."""
    nested = mlflow.active_run() is not None
    with mlflow.start_run(run_id, run_name=name, tags={**(tags or {}), **signs_of_life()}, nested=nested) as active:
        if ERROR_TAG in active.data.tags:
            mlflow.delete_tag(ERROR_TAG)
        try:
            with beating(active.info.run_id):
                yield Run(active.info.run_id)
        except Exception as error:
            with suppress(MlflowException):
                mlflow.set_tag(ERROR_TAG, str(error)[:2000])
            raise


def _unique(name: str) -> str:
    """Numbered, if an earlier run has it. A run inside another is told apart by that one."""
    if mlflow.active_run():
        return name
    runs = mlflow.search_runs(filter_string="tags.stage != ''", output_format="list")
    taken = {run.info.run_name for run in runs}
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _resumable(id_file: Path | None) -> str | None:
    """None if the store has lost the run."""
    if id_file and id_file.exists():
        found = mlflow.search_runs(filter_string=f"attributes.run_id = '{id_file.read_text()}'", output_format="list")
        return found[0].info.run_id if found else None
    return None


@contextmanager
def model_run(model: Path, name: str, params: Params, manifest: Manifest) -> Iterator[Run]:
    """The run that trained the model in this folder, so that one row has its params and results.

    A new one if that is lost, or holds the results of the same weights with another threshold or runtime.
    """
    open_experiment(manifest.simulated)
    ours = model_hash(model)
    weights = ours.partition("-")[0]
    found = mlflow.search_runs(filter_string=f"tags.{WEIGHTS_TAG} = '{weights}'", output_format="list")
    if free := [each for each in found if each.data.tags.get(MODEL_TAG, ours) == ours]:
        run = Run(free[0].info.run_id)
        run.set_tag(MODEL_TAG, ours)
        yield run
        return
    with start_run(name, params, manifest, "detector", "threshold", "serving") as run:
        run.set_tag(WEIGHTS_TAG, weights)
        run.set_tag(MODEL_TAG, ours)
        yield run


def _git(*arguments: str) -> str:
    result = subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else ""
