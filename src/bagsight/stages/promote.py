"""Register the trained detector as the candidate, and put it through the gate."""

import tempfile
from dataclasses import asdict
from pathlib import Path

from ..detector.spec import SPEC_FILE
from ..errors import bullets
from ..evaluation.evidence import Evidence, weigh
from ..files import read_json, write_json
from ..params import Params
from ..progress import say
from ..report.summaries import describe_headline, paste_caveats
from ..scans.manifest import Manifest
from ..tracking.promotion import gate
from ..tracking.registry import annotate, get_version, register_candidate
from ..tracking.runs import model_run, reason_to_hold
from ..tracking.store import model_name, real_workspace
from ..workspace.layout import LOCAL, MODEL, OUTPUTS, VERDICT, VERSION
from ..workspace.recovery import rollback_note
from .held_out import data_caveats, held_out, load_findings
from .outputs import marked, stage_manifest, stage_outputs


def run(params: Params) -> None:
    manifest, test = stage_manifest("split", params), held_out("test", params)
    with model_run(MODEL, "promote", params, manifest) as run:
        candidate = register_candidate(model_name(manifest.simulated), MODEL, run.id)
    evidence = weigh(test, load_findings(OUTPUTS / "evaluate"), read_json(MODEL / SPEC_FILE)["classes"])
    tags = {"data": "simulated" if manifest.simulated else "real", "data_hash": manifest.data_hash()}
    headline = {name: evidence.estimates.get(name) for name in ("map50", "tpr", "fpr", "planted")}
    tags |= {f"test.{name}": f"{each.value:.3f}" for name, each in headline.items() if each}
    annotate(candidate, tags, _description(evidence, manifest))

    hold = reason_to_hold() or rollback_note(real_workspace(), candidate)
    # In the workspace, where Dask's workers can read it.
    with tempfile.TemporaryDirectory(prefix="models-", dir=LOCAL) as scratch:
        verdict = gate(candidate, manifest.of_split("val"), test.without_harmless(), params, hold, Path(scratch))
    judged = get_version(candidate.name, candidate.number)
    with stage_outputs("promote", manifest.simulated) as out:
        write_json(out.files / VERDICT.name, asdict(verdict))
        write_json(out.files / VERSION.name, {"description": judged.description, "tags": judged.tags})
        out.metrics = {"passed": not verdict.objections}
    say(f"{verdict.headline}.\n{bullets(verdict.reasons)}")


def _description(evidence: Evidence, manifest: Manifest) -> str:
    heading = f"{marked('On the test split', manifest)}, at a threshold of {evidence.measures.threshold:g}:"
    caveats = data_caveats(manifest) + paste_caveats(evidence)
    return "\n".join([heading, describe_headline(evidence), *(f"Caveat: {each}" for each in caveats)])
