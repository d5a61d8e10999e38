"""The MLflow store: mlflow.db and mlruns/ in the workspace, where bare `mlflow` looks, or MLFLOW_TRACKING_URI."""

import logging
import os
from pathlib import Path

import mlflow
from filelock import FileLock

DATABASE = "mlflow.db"
# Read before MLflow writes its own choice into the environment.
_SHARED_URI = os.environ.get("MLFLOW_TRACKING_URI")

for _chatty in ("mlflow", "alembic"):
    logging.getLogger(_chatty).setLevel(logging.ERROR)
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")


def model_name(simulated: bool) -> str:
    """Of the experiment and the registered model. The demo never stands in for real scans."""
    return "bagsight-demo" if simulated else "bagsight"


def has_shared_store() -> bool:
    return bool(_SHARED_URI)


def store_exists(workspace: Path) -> bool:
    return has_shared_store() or (workspace / DATABASE).exists()


def connect(workspace: Path) -> mlflow.MlflowClient:
    mlflow.set_tracking_uri(_SHARED_URI or f"sqlite:///{workspace.resolve() / DATABASE}")
    return mlflow.MlflowClient()


def open_experiment(simulated: bool) -> mlflow.MlflowClient:
    # A queued or temporary experiment runs in a copy; DVC_ROOT is the real workspace.
    workspace = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    name = model_name(simulated)
    # Two processes that create the database at once would crash one of them.
    with FileLock(workspace / ".bagsight" / "store.lock"):
        client = connect(workspace)
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            location = None if _SHARED_URI else (workspace / "mlruns" / name).as_uri()
            # The kind tells the UI that these are training runs, not traces.
            client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})
        elif experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
    mlflow.set_experiment(name)
    return client
