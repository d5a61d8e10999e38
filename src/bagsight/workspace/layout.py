"""Where things are in a workspace, relative to its root."""

import os
import shutil
from pathlib import Path

from ..errors import BagsightError
from ..fingerprints import PACKAGE
from ..params import PARAMS_FILE, load_params

DATA = Path("data")
DATA_POINTER = Path("data.dvc")
RECIPE_FILE = "demo-recipe.yaml"
LEDGER = Path("split-ledger.json")
ACCEPTED = Path("accepted.json")
PRESETS = Path("pipelines/presets")
ABLATION_PARAMS = Path("pipelines/ablation/params.yaml")
OUTPUTS = Path("outputs")
PLOTS = Path("plots")
METRICS = Path("metrics")
ABLATION = OUTPUTS / "ablation"
CUTOUTS = OUTPUTS / "cutouts"
OUTLINES = OUTPUTS / "outlines" / "outlines.parquet"
NEIGHBOURS = OUTPUTS / "neighbours" / "neighbours.parquet"
CHOICE = OUTPUTS / "tune" / "choice.json"
TRAINED = OUTPUTS / "train"
ACCURACY = TRAINED / "validation.json"
MODEL = OUTPUTS / "compile"
VERDICT = OUTPUTS / "promote" / "verdict.json"
VERSION = OUTPUTS / "promote" / "version.json"
RUN_REPORT = OUTPUTS / "report" / "report.html"
DATA_REPORT = OUTPUTS / "inspect" / "report.html"
STORE_MARK = Path("mlruns/.checked")
LOCAL = Path(".bagsight")
CACHE = LOCAL / "cache"
CHECKPOINTS = LOCAL / "checkpoints"
FINISHED_FILE = "finished"
ROLLED_BACK = LOCAL / "rolled-back"
CODE_LINK = LOCAL / "code"


def find_workspace() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "dvc.yaml").exists() and (folder / PARAMS_FILE).exists():
            link_code(folder)
            return folder
    raise BagsightError(f"{Path.cwd()} is not in a workspace. Change to one, or make one with `bagsight init DIR`.")


def holds_demo(workspace: Path) -> bool:
    return (workspace / load_params(workspace / PARAMS_FILE).data.root / RECIPE_FILE).exists()


def link_code(workspace: Path) -> None:
    """dvc.yaml depends on the code through this link, so an edit or an upgrade reruns the stages that it affects."""
    link = workspace / CODE_LINK
    if link.resolve() != PACKAGE:
        link.parent.mkdir(exist_ok=True)
        # An archive or a copy may have turned the link into a folder.
        if link.is_dir() and not link.is_symlink():
            shutil.rmtree(link)
        link.unlink(missing_ok=True)
        # In a checkout, the code moves along with the workspace.
        inside = PACKAGE.is_relative_to(workspace.resolve())
        link.symlink_to(
            os.path.relpath(PACKAGE, link.parent.resolve()) if inside else PACKAGE, target_is_directory=True
        )
