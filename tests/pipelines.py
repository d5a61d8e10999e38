"""A tiny demo, run through real DVC and MLflow."""

import json
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import mlflow
from servers import environment

from bagsight.params.keys import by_key
from bagsight.workspace.creation import create_workspace
from bagsight.workspace.editing import editing_params, set_values
from bagsight.workspace.git_dvc import git

RECIPE = (
    "{format: 1, seed: 0, threat_scans: 40, benign_scans: 20, photos_per_class: 6, class_weights: {gun: 5, knife: 1}}"
)
NO_FLOORS = {"max_tpr_shortfall": 1.0, "max_fpr": 1.0, "max_stray": 1.0, "max_false_boxes": None, "min_bags": 0}
NO_FLOORS |= dict.fromkeys(["min_class_tpr", "min_located", "min_map50", "min_planted", "min_planted_lead"], 0.0)
TINY = {
    "classes": {"keep": ["gun", "knife"]},
    "cutouts": {"segmenter_steps": 40},
    "dcgan": {"iterations": 300, "samples": 5, "min_cutouts": 12},
    "cyclegan": {"iterations": 60, "min_photos": 3, "min_cutouts": 12},
    "quality": {"weights": "random", "samples": 8},
    "synthesis": {"scans": 20},
    "planting": {"threats": 6},
    "tune": {"trials": 2, "warmup_steps": 2, "steps": 2},
    "detector": {"weights": "random", "steps": 30, "batch_size": 4, "threat_px": 40, "window_px": 96},
    # Thirty steps make no detector. These tests are about the chain, so they need a champion all the same.
    "gate": NO_FLOORS,
    "threshold": {"target_tpr": 0.5},
}


@dataclass
class Workspace:
    root: Path
    log: str = ""

    def attempt(self, *command, **variables):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=self.root, env=environment(**variables), text=True, check=False, **streams)

    def run(self, *command, **variables):
        result = self.attempt(*command, **variables)
        assert result.returncode == 0, result.stdout
        return result.stdout

    def stages_run(self, *command, **variables):
        return re.findall(r"Running stage '(.*)'", self.run(*command, **variables))

    def stale_stages(self, **variables):
        """Beside `check`, which always runs."""
        self.run("dvc", "repro", "check", **variables)
        return set(json.loads(self.run("dvc", "status", "--json", "dvc.yaml"))) - {"check"}

    def set(self, values):
        with editing_params(self.root) as document:
            set_values(document, values)

    def commit(self):
        git(self.root, "config", "user.name", "test")
        git(self.root, "config", "user.email", "test@example.com")
        git(self.root, "add", "--all")
        git(self.root, "commit", "--message", "Run the pipeline")

    def copy_to(self, root):
        subprocess.run(["cp", "-r", self.root, root], check=True)
        return replace(self, root=root)

    @property
    def client(self):
        uri = f"sqlite:///{self.root}/mlflow.db"
        return mlflow.MlflowClient(uri, uri)

    def runs(self):
        return self.client.search_runs([self.client.get_experiment_by_name("bagsight-demo").experiment_id])

    def aliases(self):
        return {name: int(number) for name, number in self.client.get_registered_model("bagsight-demo").aliases.items()}


def run_tiny_demo(root):
    create_workspace(root, None, None)
    (root / "data/demo-recipe.yaml").write_text(RECIPE)
    workspace = Workspace(root)
    workspace.set(by_key(TINY))
    log = workspace.run("dvc", "repro")
    workspace.commit()
    return log
