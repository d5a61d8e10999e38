"""Where things are in a workspace, relative to its root."""

from pathlib import Path

PIPELINE = Path("dvc.yaml")
DATA = Path("data")
DATA_POINTER = Path("data.dvc")
RECIPE_FILE = "demo-recipe.yaml"
LEDGER = Path("split-ledger.json")
ACCEPTED = Path("accepted.json")
MODEL_LABELS = Path("model-labelled")
ABLATION_PARAMS = Path("pipelines/ablation/params.yaml")
OUTPUTS = Path("outputs")
PLOTS = Path("plots")
METRICS = Path("metrics")
ABLATION = OUTPUTS / "ablation"
SPLIT = OUTPUTS / "split"
SYNTHETIC = OUTPUTS / "synthesize"
FEATURE_NETWORK = OUTPUTS / "feature_network"
FOUND_BOXES = OUTPUTS / "find_boxes" / "boxes.parquet"
WARM_START = OUTPUTS / "warm_start"
CUTOUTS = OUTPUTS / "cutouts"
MODELLED_PHOTOS = OUTPUTS / "photos"
OUTLINES = OUTPUTS / "outlines" / "outlines.parquet"
NEIGHBOURS = OUTPUTS / "neighbours" / "neighbours.parquet"
STUDY = OUTPUTS / "tune" / "trials.parquet"
STUDY_CHART = PLOTS / "tune" / "study.png"
CHOICE = OUTPUTS / "tune" / "choice.json"
TRAINED = OUTPUTS / "train"
ACCURACY = TRAINED / "validation.json"
MODEL = OUTPUTS / "compile"
EVALUATED = OUTPUTS / "evaluate"
VERDICT = OUTPUTS / "promote" / "verdict.json"
VERSION = OUTPUTS / "promote" / "version.json"
RUN_REPORT = OUTPUTS / "report" / "report.html"
DATA_REPORT = OUTPUTS / "inspect" / "report.html"
LOCAL = Path(".bagsight")
CACHE = LOCAL / "cache"
FINGERPRINTS = LOCAL / "fingerprints"
CHECKPOINTS = LOCAL / "checkpoints"
PACE = LOCAL / "pace.json"
FINISHED_FILE = "finished"
ROLLED_BACK = LOCAL / "rolled-back"


def model_label_records(workspace: Path) -> list[Path]:
    return sorted((workspace / MODEL_LABELS).glob("*.json"))
