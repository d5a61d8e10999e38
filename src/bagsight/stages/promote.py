"""Register the trained detector as the candidate, and put it through the gate."""

from dataclasses import asdict
from functools import cache
from pathlib import Path

import pandas as pd

from ..detector.spec import VALIDATION_DETECTIONS, read_spec
from ..errors import bullets
from ..evaluation.evaluation import Evaluation, at_a_glance
from ..evaluation.gate import Candidate
from ..evaluation.held_out import load_detections
from ..evaluation.summaries import describe_headline
from ..evaluation.verdict import Verdict
from ..files import scratch_folder, write_json
from ..params.sections import Params
from ..progress import say
from ..scans.manifest import Manifest
from ..scans.seen import SEEN_FILE
from ..tracking.holds import reason_to_hold
from ..tracking.registry.changes import Changes, find_changes
from ..tracking.registry.promotion import put_through_gate
from ..tracking.registry.versions import CHAMPION, Version, annotate, find_version, get_version, register_candidate
from ..tracking.runs import PARAMS_ARTIFACT, Run, model_run
from ..tracking.serving.logged_model import DownloadedModel
from ..tracking.store.location import model_name, real_workspace
from ..workspace.evaluated import caveats, load_evaluation, load_operating_point
from ..workspace.held_out import load_held_out
from ..workspace.layout import EVALUATED, LOCAL, MODEL, VERDICT, VERSION
from ..workspace.manifests import marked, stage_manifest
from ..workspace.outputs import stage_outputs
from ..workspace.recovery import keep_generators
from ..workspace.rollbacks import rollback_note


def run(params: Params) -> None:
    manifest, classes = stage_manifest("split", params), read_spec(MODEL).classes
    val, test = manifest.of_split("val"), load_held_out(manifest, "test")
    with model_run(MODEL, "promote", params, manifest) as run:
        version = register_candidate(model_name(manifest.simulated), MODEL, run.id)
    evaluation, champion = load_evaluation(test, classes), find_version(version.name, CHAMPION)
    rival = champion if champion and champion.number != version.number else None
    # What was said of the champion when it was new stays.
    is_new = rival is not None or champion is None or not version.description
    if is_new:
        run.log_json(params.model_dump(mode="json"), PARAMS_ARTIFACT)
        keep_generators(run, Path())

    seen, on_validation = (pd.read_parquet(MODEL / name) for name in (SEEN_FILE, VALIDATION_DETECTIONS))
    on_test = load_detections(EVALUATED)
    candidate = Candidate(classes, seen, on_validation, on_test, load_operating_point().allowance)
    hold = reason_to_hold() or _rolled_back(version)
    # In the workspace, where Dask's workers can read it.
    with scratch_folder(LOCAL / "gate") as scratch:
        download = cache(lambda uri: DownloadedModel(uri, scratch / uri.rpartition("/")[2]))
        verdict = put_through_gate(version, candidate, val, test, params, hold, download)
        if is_new:
            changes = find_changes(rival, download(rival.uri).seen, seen, params) if rival else None
            _describe(version, run, verdict, changes, evaluation, manifest)
    judged = get_version(version.name, version.number)
    with stage_outputs("promote", manifest.simulated) as out:
        write_json(out.files / VERDICT.name, asdict(verdict))
        write_json(out.files / VERSION.name, {"description": judged.description, "tags": judged.tags})
        out.metrics = {"passed": verdict.passed}
    say(f"{verdict.headline}.\n{bullets(verdict.reasons)}")


def _rolled_back(version: Version) -> str | None:
    """The note is on the weights. While the champion has them, the registry knows which version was meant."""
    champion = find_version(version.name, CHAMPION)
    return None if champion and champion.weights == version.weights else rollback_note(real_workspace(), version)


def _describe(
    version: Version, run: Run, verdict: Verdict, changes: Changes | None, evaluation: Evaluation, manifest: Manifest
) -> None:
    figures = at_a_glance(evaluation.headline())
    tags = {"data": "simulated" if manifest.simulated else "real", "data_hash": manifest.data_hash()}
    tags |= {f"test.{name}": f"{value:.3f}" for name, value in figures.items()}
    heading = f"{marked('On the test split', manifest)}, at a threshold of {evaluation.measures.threshold:g}:"
    lines = [heading, describe_headline(evaluation), *(f"Caveat: {each}" for each in caveats(manifest, evaluation))]
    description = "\n".join([f"{changes.describe(verdict)}\n", *lines] if changes else lines)
    annotate(version, tags, description)

    # MLflow's table cuts the name short, so its column Dataset says how the model differs, and why.
    shown = {"map50": "mAP {:.2f}", "tpr": "TPR {:.0%}", "fpr": "FPR {:.0%}"}
    reached = " ".join(text.format(figures[key]) for key, text in shown.items() if key in figures)
    news = changes.in_brief(verdict) if changes else f"{reached}: first"
    run.describe(f"train-v{version.number} {verdict.verdict} {reached}", description, news, manifest.data_hash()[:6])
