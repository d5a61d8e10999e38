"""Open a workspace's MLflow store. If it was deleted, or this is a clone, rebuild it from DVC's outputs."""

import tempfile
from pathlib import Path
from typing import Any

from ..detector.model_hashes import weights_hash
from ..errors import bullets
from ..evaluation.evaluation import at_a_glance
from ..evaluation.verdict import KEPT, PROMOTED
from ..files import read_json
from ..params.documents import read_yaml
from ..progress import say, warn
from ..sources import GENERATOR_STAGES, SHARED_GAN
from ..tracking.holds import reason_to_hold
from ..tracking.registry.history import GATE, move_champion
from ..tracking.registry.versions import (
    CHAMPION,
    aliases,
    annotate,
    identity_of,
    list_versions,
    register_candidate,
)
from ..tracking.runs import WEIGHTS_TAG, Run
from ..tracking.store.connection import connect, locked, open_experiment
from ..tracking.store.database import REBUILDING_TAG, holds_whole_experiment
from ..tracking.store.location import ARTIFACTS, DATABASE, has_shared_store, model_name, store_exists
from ..tracking.store.rebuilding import finish_rebuilding, has_lost_its_files, rebuild_files, rebuild_run
from .generators import GENERATORS, gather_generators
from .layout import MODEL, PLOTS, TRAINED, VERDICT, VERSION
from .results import results_are_simulated, stage_metrics
from .rollbacks import rollback_note

RUN_NAMES = {"tune": "tune-ratio"} | {f"{SHARED_GAN}@{each}": f"{each}-shared" for each in GENERATOR_STAGES.values()}
TRACKED_STAGES = ("cutouts", SHARED_GAN, *GENERATOR_STAGES.values(), "synthesize", "tune")
GONE = "earlier runs and versions, the trials' own runs, each run's commit and times, and the champion's history"


def open_store(workspace: Path) -> bool:
    """Returns whether there is one."""
    simulated = results_are_simulated(workspace)
    if simulated is None and not store_exists(workspace):
        return False
    connect(workspace)
    if simulated is not None and not has_shared_store():
        with locked(workspace, "rebuild"):
            if not holds_whole_experiment(workspace / DATABASE, model_name(simulated)):
                _rebuild(workspace, simulated)
            _mend_versions(workspace, simulated)
            (workspace / ARTIFACTS / model_name(simulated)).mkdir(parents=True, exist_ok=True)
    return True


def keep_generators(run: Run, workspace: Path) -> None:
    """With a model's run, for the trainings that go on from that model."""
    with tempfile.TemporaryDirectory() as scratch:
        gather_generators(workspace, Path(scratch))
        run.log_folder(Path(scratch), GENERATORS)


def _rebuild(workspace: Path, simulated: bool) -> None:
    say("This workspace has results, but no MLflow store of them. Rebuilding it from DVC's outputs.")
    open_experiment(simulated, workspace, **{REBUILDING_TAG: "true"})
    stages = read_yaml(workspace / "dvc.lock")["stages"] if (workspace / "dvc.lock").exists() else {}
    tags, back = {"data": "simulated" if simulated else "real"}, []

    def params(stage: str) -> dict[str, Any]:
        return dict(stages.get(stage, {}).get("params", {}).get("params.yaml", {}))

    def metrics(folder: str) -> dict[str, Any]:
        found = stage_metrics(workspace, folder)
        return found if found.get("simulated") == simulated else {}

    for stage in stages:
        kind, folder = stage.partition("@")[0], stage.replace("@", "/")
        if kind in TRACKED_STAGES and (found := metrics(folder)) and found.get("trained", True):
            back.append(RUN_NAMES.get(stage, stage.replace("@", "-")))
            rebuild_run(back[-1], tags | {"stage": kind}, params(stage), found, [workspace / PLOTS / folder])
    model = "The outputs hold no model that the gate has judged, so `dvc repro` will register one."
    if trained := metrics("train"):
        tags |= {"stage": "train", WEIGHTS_TAG: weights_hash(workspace / TRAINED)}
        judged = _judged_model(workspace)
        results = trained | ({"test": at_a_glance(metrics("evaluate"))} if judged else {})
        plots = [workspace / PLOTS / stage for stage in (["train", "evaluate", "report"] if judged else ["train"])]
        run_id = rebuild_run("train", tags, params("train"), results, plots)
        back.append("train")
        if judged:
            keep_generators(Run(run_id), workspace)
            model = _register(workspace, model_name(simulated), run_id, judged)
    finish_rebuilding(model_name(simulated))
    say(f"Back: the runs {', '.join(back)}.\n{model}\nGone: {GONE}.")


def _judged_model(workspace: Path) -> dict[str, Any] | None:
    """What the registry said of the model in the outputs, if the gate has judged that very model with this code."""
    if not ((workspace / VERSION).exists() and (workspace / MODEL).exists()):
        return None
    version = read_json(workspace / VERSION)
    return version if version["tags"]["identity"] == identity_of(workspace / MODEL) else None


def _register(workspace: Path, name: str, run_id: str, judged: dict[str, Any]) -> str:
    version, verdict = register_candidate(name, workspace / MODEL, run_id), read_json(workspace / VERDICT)
    annotate(version, judged["tags"], judged["description"])
    said = f"The model that was version {verdict['version']} is now version {version.number}"
    if objection := rollback_note(workspace, version) or reason_to_hold():
        return f"{said}. It is not the champion: {objection}."
    if verdict["verdict"] not in (PROMOTED, KEPT):
        lost = f"Version {verdict['champion']}, the champion then, is gone." if verdict["champion"] else ""
        return f"{said}, the candidate. The gate had not promoted it. {lost}".strip()
    if CHAMPION not in aliases(name):
        move_champion(version, PROMOTED, GATE, "it was the champion in the store that was lost")
    return f"{said}, and the champion again."


def _mend_versions(workspace: Path, simulated: bool) -> None:
    """For a database without its mlruns/."""
    name, gone = model_name(simulated), []
    for version in list_versions(name):
        if version.number in aliases(name).values() and has_lost_its_files(version):
            if (workspace / MODEL).exists() and version.tags.get("identity") == identity_of(workspace / MODEL):
                open_experiment(simulated, workspace)
                rebuild_files(version, workspace / MODEL)
                say(f"mlruns/ had lost its files. Version {version.number} is back; other versions and plots are gone.")
            else:
                gone.append(f"version {version.number}")
    if gone:
        warn(f"mlruns/ has lost these models' files. Restore it, or use `bagsight models promote`:\n{bullets(gone)}")
