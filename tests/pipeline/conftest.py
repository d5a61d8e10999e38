"""One tiny demo, run through real DVC and MLflow, for all the tests in this folder."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import mlflow
import pytest

from bagsight.workspace.creation import create_workspace
from bagsight.workspace.editing import editing_params
from bagsight.workspace.tools import git

RECIPE = (
    "{format: 1, seed: 0, threat_scans: 40, benign_scans: 20, photos_per_class: 6, class_weights: {gun: 5, knife: 1}}"
)
TINY = {
    "classes": {"keep": ["gun", "knife"]},
    "cutouts": {"segmenter_steps": 40},
    "dcgan": {"iterations": 200, "samples": 5, "min_cutouts": 12},
    "cyclegan": {"iterations": 60, "min_photos": 3, "min_cutouts": 12},
    "quality": {"weights": "random", "samples": 8},
    "synthesis": {"scans": 20},
    "planting": {"threats": 6},
    "tune": {"trials": 2, "warmup_steps": 2, "steps": 2},
    "detector": {"weights": "random", "steps": 30, "batch_size": 4, "proposals": 32, "scale": 0.5, "window_px": 96},
    # Thirty steps make no detector. These tests are about the chain, so they need a champion all the same.
    "gate": {"max_fpr": 1.0, "min_planted": 0.0},
    "threshold": {"target_tpr": 0.5},
}


@dataclass
class Workspace:
    root: Path
    log: str = ""

    def run(self, *command):
        result = subprocess.run(
            command, cwd=self.root, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        assert result.returncode == 0, result.stdout
        return result.stdout

    @property
    def client(self):
        uri = f"sqlite:///{self.root}/mlflow.db"
        return mlflow.MlflowClient(uri, uri)

    def runs(self):
        return self.client.search_runs([self.client.get_experiment_by_name("bagsight-demo").experiment_id])

    def aliases(self):
        return {name: int(number) for name, number in self.client.get_registered_model("bagsight-demo").aliases.items()}


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("pipeline") / "demo workspace")
    create_workspace(workspace.root, None, None)
    (workspace.root / "data/demo-recipe.yaml").write_text(RECIPE)
    with editing_params(workspace.root) as params:
        for section, values in TINY.items():
            params[section].update(values)
    workspace.log = workspace.run("dvc", "repro")
    git(workspace.root, "config", "user.name", "test")
    git(workspace.root, "config", "user.email", "test@example.com")
    git(workspace.root, "add", "--all")
    git(workspace.root, "commit", "--message", "Run the pipeline")
    return workspace
