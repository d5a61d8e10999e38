"""Put a registered candidate before the gate, record the verdict, and move the champion."""

from collections.abc import Callable

from ...errors import bullets
from ...evaluation.gate import Candidate, Champion, judge
from ...evaluation.held_out import HeldOut
from ...evaluation.targets import was_set_for_other_targets
from ...evaluation.verdict import KEPT, PASSED, PROMOTED, REFUSED, Verdict
from ...params.sections import Params
from ...scans.manifest import Manifest
from ..serving.logged_model import DownloadedModel
from .history import GATE, move_champion, rolled_back
from .versions import CHAMPION, Version, aliases, annotate, find_version, list_versions

# Characters. MLflow refuses a much longer tag, and verdict.json has every reason in full.
MAX_TAG = 5000


def put_through_gate(
    version: Version,
    candidate: Candidate,
    val: Manifest,
    test: HeldOut,
    params: Params,
    hold: str | None,
    download: Callable[[str], DownloadedModel],
) -> Verdict:
    """`hold` says why this run may move no champion. `download` takes a version's URI."""
    reigning = find_version(version.name, CHAMPION)
    before = reigning.number if reigning else None
    if before == version.number:
        objections = judge(candidate, None, val, test, params).objections
        reasons = ["it is the champion already; only other scans, params or code make a new candidate", *objections]
        return Verdict(version.name, version.number, before, KEPT, reasons, passed=not objections)

    # Its figures are from the workspace's code, so see that the logged code loads and answers too.
    download(version.uri).detector(val.root / val.scans.path.iloc[0])
    champion = _as_champion(reigning, download(reigning.uri), version, params) if reigning else None
    judgement = judge(candidate, champion, val, test, params)
    objections = _taken_back(version, reigning) + judgement.objections
    if aliases(version.name).get(CHAMPION) != before:
        objections.append("the champion changed while the gate ran; `dvc repro -f -s promote` judges again")
    outcome = REFUSED if objections else PASSED if hold else PROMOTED
    reasons = [*(objections or judgement.merits), *judgement.notes, *([str(hold)] if outcome == PASSED else [])]

    annotate(version, {"verdict": outcome, "reasons": bullets(reasons)[:MAX_TAG]})
    if outcome == PROMOTED:
        move_champion(version, PROMOTED, GATE, "; ".join(reasons))
    compared = judgement.comparison, judgement.gains, judgement.compared_scans, judgement.champion_threshold
    return Verdict(version.name, version.number, before, outcome, reasons, not objections, *compared)


def _as_champion(version: Version, model: DownloadedModel, candidate: Version, params: Params) -> Champion:
    same_weights = version.weights == candidate.weights
    other_targets = was_set_for_other_targets(model.files, params.threshold)
    return Champion(model.classes, model.seen, model.threshold, model.detector.detect_all, same_weights, other_targets)


def _taken_back(candidate: Version, champion: Version | None) -> list[str]:
    same = [version.number for version in list_versions(candidate.name) if version.weights == candidate.weights]
    if champion and champion.number in same:
        # These weights are in service, so what a person took back was one version's code or threshold.
        same = [candidate.number]
    return [
        f"these weights were rolled back as version {number}, by {move.who} on {move.when}: {move.why}; "
        "only `bagsight models promote` lifts that"
        for number, move in rolled_back(candidate.name).items()
        if number in same
    ]
