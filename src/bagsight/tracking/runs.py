"""MLflow runs that carry their lineage: git commit, data hash, resolved params, seed and hardware."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from PIL import Image

from ..hardware import describe_hardware
from ..params import Params
from ..scans.manifest import Manifest
from .store import open_experiment

CURVE_POINTS = 100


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

    def tags(self) -> dict[str, str]:
        return dict(mlflow.get_run(self.id).data.tags)

    def set_tag(self, key: str, value: str) -> None:
        mlflow.MlflowClient().set_tag(self.id, key, value)


class LossCurve:
    """Averages the losses of many steps into each of about CURVE_POINTS points, and logs them as they come."""

    def __init__(self, run: Run, steps: int) -> None:
        self._run, self._steps, self._every = run, steps, max(steps // CURVE_POINTS, 1)
        self._pending: list[dict[str, float]] = []
        self._points: list[dict[str, float]] = []

    def add(self, step: int, losses: dict[str, float]) -> None:
        self._pending.append(losses)
        if step % self._every == 0 or step == self._steps:
            means = {name: sum(each[name] for each in self._pending) / len(self._pending) for name in losses}
            self._run.log_metrics(means, step)
            self._points.append({"step": step, **means})
            self._pending = []

    def save(self, path: Path) -> None:
        pd.DataFrame(self._points).round(5).to_csv(path, index=False)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def experiment_name() -> str | None:
    """The name of the `dvc exp run` that this process is part of."""
    return os.environ.get("DVC_EXP_NAME")


def reason_to_hold() -> str | None:
    """Why this process may judge a model, but not promote it."""
    if experiment := experiment_name():
        return f"the experiment {experiment} moves no champion; once it is applied, run `dvc repro -f -s promote`"
    if os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request"):
        return "a pull request moves no champion"
    return os.environ.get("BAGSIGHT_HOLD") or None


def end_killed_runs(tag: str, value: str) -> None:
    """A killed process leaves its runs RUNNING."""
    query = f"tags.{tag} = '{value}' and attributes.status = 'RUNNING'"
    for run in mlflow.search_runs(filter_string=query, output_format="list"):
        mlflow.MlflowClient().set_terminated(run.info.run_id, "KILLED")


@contextmanager
def start_run(name: str, params: Params, manifest: Manifest, *sections: str) -> Iterator[Run]:
    """`sections` are the params that bear on the run; all are kept in params.json. Runs inside this one nest."""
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
    with mlflow.start_run(run_name=name, tags=tags, nested=mlflow.active_run() is not None) as active:
        run = Run(active.info.run_id)
        run.log_params(flatten({key: resolved[key] for key in ("preset", "seed", *sections)}))
        mlflow.log_dict(resolved, "params.json")
        yield run


@contextmanager
def model_run(model_hash: str, name: str, params: Params, manifest: Manifest) -> Iterator[Run]:
    """The run that trained these weights, so that one row has their params and results. A new one if it is lost."""
    open_experiment(manifest.simulated)
    found = mlflow.search_runs(filter_string=f"tags.model_hash = '{model_hash}'", max_results=1, output_format="list")
    if found:
        yield Run(found[0].info.run_id)
        return
    with start_run(name, params, manifest, "detector", "threshold") as run:
        run.set_tag("model_hash", model_hash)
        yield run


def _git(*arguments: str) -> str:
    result = subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else ""
