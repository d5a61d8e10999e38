"""Whether a candidate may become the champion. It needs to pass the floors, lose nothing, and gain something."""

from dataclasses import dataclass, field, replace

import pandas as pd

from ..params.sections import GateParams, Params
from ..scans.manifest import BENIGN, THREAT, Manifest
from ..scans.seen import held_out_bags_seen
from .comparison import BY_HAND, Compared, Pair, compare_for_gains, compare_for_losses, vetoes, weigh_gains, worse_rates
from .floors import TARGET, Shortfall, unchecked_floors, under_the_floors
from .held_out import DetectAll, HeldOut, HeldOutDetections, detect_held_out
from .shipped import Shipped
from .targets import rescored, set_operating_point

LOWEST_THRESHOLD = 1e-4
# Why a candidate needs no gain.
SAME_WEIGHTS = "it has the champion's weights with other code or another threshold"
OTHER_TARGETS = "the champion's threshold was set for other targets"


@dataclass(frozen=True)
class Candidate:
    """With what the stages before the gate have found."""

    classes: list[str]
    # The scans that it trained and validated on.
    seen: pd.DataFrame
    on_validation: pd.DataFrame
    on_test: HeldOutDetections
    # How far its threshold was lowered, so that it also holds in another precision.
    threshold_allowance: float = 0.0


@dataclass(frozen=True)
class Champion:
    """It is run afresh, since the splits may have grown."""

    classes: list[str]
    seen: pd.DataFrame
    threshold: float
    detect_all: DetectAll
    # Then the candidate differs only in its code, its runtime or its threshold.
    same_weights: bool = False
    # Whether its threshold was set for other targets than today's.
    other_targets: bool = False


@dataclass(frozen=True)
class Judgement:
    objections: list[str]
    # What was checked and holds, and what could not be checked.
    merits: list[str]
    notes: list[str] = field(default_factory=list)
    # On the test split, for losses. Then on validation and test together, for gains.
    comparison: list[Compared] = field(default_factory=list)
    gains: list[Compared] = field(default_factory=list)
    compared_scans: int = 0
    champion_threshold: float | None = None


@dataclass(frozen=True)
class _Entrant:
    """A model on the scans that are new to both."""

    test: Shipped
    # Validation and test together.
    held_out: Shipped


def judge(candidate: Candidate, champion: Champion | None, val: Manifest, test: HeldOut, params: Params) -> Judgement:
    gate, targets, classes = params.gate, params.threshold, candidate.classes
    shipped = Shipped(test, candidate.on_test, classes)
    shortfalls, notes = under_the_floors(shipped, targets, gate), unchecked_floors(shipped, gate.min_bags)
    under = [each.sentence for each in shortfalls]
    if champion is None:
        first = "there was no champion to compare it with; a later model must beat it by more than the noise"
        return Judgement(under, ["it passes the floors", first], notes)

    # Validation scans set a threshold, so a test may hold none of them either.
    seen = pd.concat([candidate.seen, champion.seen])
    new_test = test.without_bags(held_out_bags_seen(test.real, "test", seen))
    new_val = val.where(~val.scans.group.isin(held_out_bags_seen(val, "val", seen)))
    obstacles = _dropped_classes(candidate, champion)
    obstacles += too_few_to_compare(new_test.real, test.real, "test", gate.min_bags)
    obstacles += too_few_to_compare(new_val, val, "validation", gate.min_bags)
    if obstacles:
        return Judgement([*under, f"{obstacles[0]}, or {BY_HAND}"], [], notes)

    def enter(on_validation: pd.DataFrame, on_test: HeldOutDetections) -> _Entrant:
        both = replace(on_test, real=pd.concat([on_validation, on_test.real], ignore_index=True))
        return _Entrant(Shipped(new_test, on_test, classes), Shipped(new_test.with_scans(new_val), both, classes))

    on_test = detect_held_out(champion.detect_all, new_test, champion.threshold, "Testing the champion")
    on_validation = champion.detect_all(new_val, "Validating the champion")
    ours, theirs = enter(candidate.on_validation, candidate.on_test), enter(on_validation, on_test)
    excuse = SAME_WEIGHTS if champion.same_weights else None
    judgement = _compare(ours, theirs, gate, excuse)
    if (champion.same_weights or champion.other_targets) and judgement.objections:
        # The target may be new, so the champion gets the threshold that it would need for it today.
        needed = set_operating_point(new_val.scans, [on_validation], classes, targets, LOWEST_THRESHOLD)
        threshold = round(max(needed.threshold - candidate.threshold_allowance, LOWEST_THRESHOLD), 4)
        on_validation, real, planted = (
            rescored(each, needed.class_odds) for each in (on_validation, on_test.real, on_test.planted)
        )
        today = enter(on_validation, HeldOutDetections(real, planted, threshold))
        judgement = _compare(ours, today, gate, excuse or OTHER_TARGETS)
        notes.append(f"the champion was compared at the threshold of {threshold:g} that today's target would give it")

    shared = _shared_with_champion(shortfalls, theirs.test, champion.same_weights, params)
    return replace(
        judgement,
        objections=[each.sentence for each in shortfalls if each not in shared] + judgement.objections,
        merits=judgement.merits if shared else ["it passes the floors", *judgement.merits],
        notes=[f"the champion falls short here too, so this is no objection: {each.sentence}" for each in shared]
        + notes,
    )


def _compare(ours: _Entrant, theirs: _Entrant, gate: GateParams, excuse: str | None) -> Judgement:
    """With an `excuse`, the candidate needs no gain."""
    by_benign = ours.test.has_benign_bags(gate.min_bags)
    test, held_out = Pair(ours.test, theirs.test, by_benign), Pair(ours.held_out, theirs.held_out, by_benign)
    comparison, scans = compare_for_losses(test, gate), len(ours.test.held_out.real.scans)
    losses = vetoes(comparison, test, held_out, gate)
    if not excuse:
        gains = compare_for_gains(held_out, gate)
        merits, unmet = weigh_gains(gains, test, held_out)
    else:
        gains, merits = [], [f"{excuse}, so it needs no gain"]
        unmet = [
            f"{each} on validation and test, a significant loss; without a gain, it must do no worse than before"
            for each in ([] if losses else worse_rates(held_out))
        ]
    merits.append(
        f"it shows no loss on the {scans:,} test scans that are new to both; a significant one in a rate, in false "
        "boxes, in a class or in the plants would have refused it"
    )
    return Judgement(losses + unmet, merits, [], comparison, gains, scans, theirs.test.detections.threshold)


def _shared_with_champion(
    shortfalls: list[Shortfall], champion: Shipped, same_weights: bool, params: Params
) -> list[Shortfall]:
    """Those for which a refusal would only keep the same fault in service."""
    target, tpr = params.threshold.least_tpr, champion.measures.tpr
    under = under_the_floors(champion, params.threshold, params.gate)
    theirs = {each.floor: each.by for each in under if same_weights or each.floor.startswith(TARGET)}
    if tpr and tpr.value < target:
        theirs[TARGET] = target - tpr.value
    allowed = {floor: by + params.gate.max_rate_loss for floor, by in theirs.items()}
    return [each for each in shortfalls if each.floor in allowed and each.by <= allowed[each.floor]]


def _dropped_classes(candidate: Candidate, champion: Champion) -> list[str]:
    dropped = ", ".join(sorted(set(champion.classes) - set(candidate.classes)))
    way_out = "put it back in classes.keep"
    return [f"the champion detects {dropped}, which the candidate has no class for; {way_out}"] if dropped else []


def too_few_to_compare(left: Manifest, whole: Manifest, split: str, min_bags: int) -> list[str]:
    """`left` is `whole` without the bags that the champion has seen."""
    for kind in (THREAT, BENIGN):
        now, before = (each.scans.group[each.scans.status == kind].nunique() for each in (left, whole))
        if kind == BENIGN and before < max(min_bags, 1):
            continue  # The comparison goes by stray alarms.
        if now < (needed := max(min(min_bags, before), 1)):
            return [
                f"too few {kind} scans of the {split} split are new to the champion: {now:,} bags, where a comparison "
                f"needs {needed:,}; add scans of other bags"
            ]
    return []
