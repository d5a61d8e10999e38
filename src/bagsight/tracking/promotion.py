"""The gate at work on the registry: both models are run afresh, each with its own logged code and threshold."""

from pathlib import Path

import pandas as pd

from ..detector.batch_inference import detect_all
from ..errors import bullets
from ..evaluation.evidence import Findings, HeldOut, weigh
from ..evaluation.gate import (
    KEPT,
    PASSED,
    PROMOTED,
    Verdict,
    compare,
    no_gain,
    significant_losses,
    too_few_to_compare,
    under_the_floors,
)
from ..evaluation.measures import measure
from ..params import Params
from ..scans.manifest import Manifest
from ..scans.seen import bags_seen
from .history import GATE, move_champion, rolled_back
from .logged_model import Downloaded
from .registry import CANDIDATE, CHAMPION, Version, aliases, annotate, find_version, list_versions

BY_HAND = "`bagsight models promote` overrides the gate"


def gate(candidate: Version, val: Manifest, test: HeldOut, params: Params, hold: str | None, scratch: Path) -> Verdict:
    """`hold` says why this run may move no champion. The models are downloaded into `scratch`."""
    champion, model = find_version(candidate.name, CHAMPION), Downloaded(candidate.uri, scratch / CANDIDATE)
    verdict = Verdict(candidate.name, candidate.number, champion.number if champion else None)
    findings = _findings(model, test, "the candidate")
    evidence = weigh(test, findings, model.classes)
    verdict.objections = under_the_floors(evidence, params.threshold.target_tpr, params.gate)
    notes = [] if evidence.planted.located else ["no threat could be planted, so that floor went unchecked"]
    if verdict.champion == candidate.number:
        verdict.verdict, verdict.reasons = KEPT, ["it is the champion already", *verdict.objections]
        return verdict

    verdict.objections += _taken_back(candidate)
    if champion:
        theirs = Downloaded(champion.uri, scratch / CHAMPION)
        verdict.objections += _against_champion(verdict, model, findings, theirs, val, test)
    if aliases(candidate.name).get(CHAMPION) != verdict.champion:
        verdict.objections.append("the champion changed while the gate ran; `dvc repro -f -s promote` judges again")
    verdict.reasons = [*(verdict.objections or _merits(verdict)), *notes]
    if not verdict.objections:
        verdict.verdict = PASSED if hold else PROMOTED
        verdict.reasons += [hold] if hold else []
    annotate(candidate, {"verdict": verdict.verdict, "reasons": bullets(verdict.reasons)})
    if verdict.verdict == PROMOTED:
        move_champion(candidate, PROMOTED, GATE, "; ".join(verdict.reasons))
    return verdict


def _taken_back(candidate: Version) -> list[str]:
    same = [version.number for version in list_versions(candidate.name) if version.weights == candidate.weights]
    return [
        f"these weights were rolled back as version {number}, by {move.who} on {move.when}: {move.why}"
        for number, move in rolled_back(candidate.name).items()
        if number in same
    ]


def _against_champion(
    verdict: Verdict, model: Downloaded, findings: Findings, champion: Downloaded, val: Manifest, test: HeldOut
) -> list[str]:
    if dropped := sorted(set(champion.classes) - set(model.classes)):
        return [f"the champion detects {', '.join(dropped)}, which the candidate has no class for; {BY_HAND}"]
    # Validation scans set a threshold, so a test may hold none of them either.
    seen = pd.concat([model.seen, champion.seen])
    new_test = test.without_bags(bags_seen(test.real, seen))
    new_val = val.where(~val.scans.group.isin(bags_seen(val, seen[seen.split == "train"])))
    too_few = too_few_to_compare(new_test.real, test.real, "test") + too_few_to_compare(new_val, val, "validation")
    if too_few:
        return [f"{too_few[0]}; {BY_HAND}"]

    theirs = _findings(champion, new_test, "the champion")
    verdict.comparison = compare(weigh(new_test, findings, model.classes), weigh(new_test, theirs, model.classes))
    verdict.compared_scans = len(new_test.real.scans)
    verdict.objectives = [
        measure(new_val, detect_all(each.detector, new_val, label), model.classes, each.threshold).objective()
        for each, label in ((model, "Validating the candidate"), (champion, "Validating the champion"))
    ]
    return no_gain(*verdict.objectives) + significant_losses(verdict.comparison)


def _merits(verdict: Verdict) -> list[str]:
    if not verdict.objectives:
        return ["it passes the floors", "there was no champion to compare it with"]
    ours, theirs = verdict.objectives
    return [
        "it passes the floors",
        f"its objective on validation is {ours:.4f}, to the champion's {theirs:.4f}",
        f"it has no significant loss on the {verdict.compared_scans:,} test scans that are new to both",
    ]


def _findings(model: Downloaded, test: HeldOut, who: str) -> Findings:
    real = detect_all(model.detector, test.real, f"Testing {who}")
    return Findings(real, detect_all(model.detector, test.planted, f"Planted, for {who}"), model.threshold)
