"""What any champion must reach on the test split, at the threshold that it ships with."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..params.sections import GateParams, ThresholdParams
from .measures.planted import PlantedResults
from .shipped import Shipped
from .statistics.intervals import MIN_MEASURABLE_BAGS, rate

TARGET = "target"
MORE_LEARNING = "more threat scans or longer training"
FEWER_ALARMS = "more scans, longer training or a lower threshold.target_tpr would bring that down"


@dataclass(frozen=True)
class Shortfall:
    floor: str
    # How far the figure is from the floor.
    by: float
    sentence: str


def under_the_floors(model: Shipped, targets: ThresholdParams, floors: GateParams) -> list[Shortfall]:
    return [
        *_sample(model, floors.min_bags),
        *(_budget(model, targets.target_fpr) if targets.target_fpr else _targets(model, targets, floors)),
        *_false_alarms(model, floors),
        *_false_boxes(model, floors),
        *_classes(model, floors.min_class_tpr),
        *_boxes(model, floors),
        *_plants(model.planted, floors),
    ]


def unchecked_floors(model: Shipped, min_bags: int = 1) -> list[str]:
    notes = []
    if not model.has_benign_bags(min_bags):
        bags = model.measures.benign_bags
        lack = f"only {bags:,} of the {min_bags:,} benign bags (gate.min_bags)" if bags else "none of the benign scans"
        notes.append(
            f"the test split has {lack} that a false-alarm rate needs, so the gate went by stray alarms and false "
            "boxes; add benign scans to learn how often the model would stop a harmless bag"
        )
    if not model.measures.boxed:
        notes.append("no test scan has a labelled box, so no box was checked, and it may alarm for a wrong reason")
    elif rare := [label for label in model.measures.classes if label not in model.measures.measurable]:
        notes.append(
            f"under {MIN_MEASURABLE_BAGS} test bags have a box of {', '.join(rare)}, which is too few for a floor on "
            "boxes; do not rely on the model there"
        )
    if not model.planted.located:
        notes.append("no threat could be planted, so those floors went unchecked")
    elif model.planted.lead is None:
        notes.append("no harmless object could be planted, so gate.min_planted_lead went unchecked")
    return notes


def _sample(model: Shipped, min_bags: int) -> Iterator[Shortfall]:
    needed = max(min_bags, 1)
    if (bags := model.threat_scans.group.nunique()) < needed:
        yield Shortfall(
            "sample",
            needed - bags,
            f"the test split has {bags:,} threat bags, and a verdict needs {needed:,} (gate.min_bags); add scans of "
            "other bags",
        )


def _targets(model: Shipped, targets: ThresholdParams, floors: GateParams) -> Iterator[Shortfall]:
    without = " without the scans that it only could not clear" if model.alarms_unjudged else ""
    rates = {"": (model.measures.tpr, targets.least_tpr)}
    for label, scans in model.scans_by_class.items():
        if label in targets.class_tprs:
            rates[f" for {label}"] = rate(scans.alarm, scans.group), targets.class_tprs[label]
    for whose, (tpr, target) in rates.items():
        if tpr and tpr.high < target - floors.max_tpr_shortfall:
            yield Shortfall(
                TARGET + whose,
                target - tpr.value,
                f"its detection rate{whose}{without}, {tpr}, is wholly under the target of {100 * target:g}%; "
                f"{MORE_LEARNING} would raise it",
            )


def _budget(model: Shipped, target_fpr: float) -> Iterator[Shortfall]:
    if (fpr := model.measures.fpr) and fpr.low > target_fpr:
        yield Shortfall(
            "budget",
            fpr.value - target_fpr,
            f"its false-alarm rate, {fpr}, is wholly over the budget of {100 * target_fpr:g}% (threshold.target_fpr); "
            "more benign scans would set a surer threshold",
        )


def _false_alarms(model: Shipped, floors: GateParams) -> Iterator[Shortfall]:
    fpr = model.measures.fpr
    # On a few bags, only a rate that is certainly too high counts.
    if fpr and (fpr.value if model.has_benign_bags(floors.min_bags) else fpr.low) > floors.max_fpr:
        yield Shortfall(
            "fpr",
            fpr.value - floors.max_fpr,
            f"its false-alarm rate, {fpr}, is over the limit of {floors.max_fpr:.0%} (gate.max_fpr); {FEWER_ALARMS}",
        )


def _false_boxes(model: Shipped, floors: GateParams) -> Iterator[Shortfall]:
    """A model that alarms everywhere reaches any detection rate. These tell it apart without a benign scan."""
    stray, false_boxes = rate(model.strays.stray, model.strays.group), model.measures.false_boxes
    if stray and stray.value > floors.max_stray:
        yield Shortfall(
            "stray",
            stray.value - floors.max_stray,
            f"its stray-alarm rate, {stray}, is over the limit of {floors.max_stray:.0%} (gate.max_stray); "
            f"{FEWER_ALARMS}",
        )
    if false_boxes and floors.max_false_boxes is not None and false_boxes.value > floors.max_false_boxes:
        yield Shortfall(
            "false_boxes",
            false_boxes.value - floors.max_false_boxes,
            f"its false boxes per scan, {false_boxes}, are over the limit of {floors.max_false_boxes:g} "
            f"(gate.max_false_boxes); {FEWER_ALARMS}",
        )


def _classes(model: Shipped, floor: float) -> Iterator[Shortfall]:
    for label, scans in model.scans_by_class.items():
        if (bags := scans.group.nunique()) >= MIN_MEASURABLE_BAGS and (share := scans.alarm.mean()) < floor:
            yield Shortfall(
                f"tpr.{label}",
                floor - share,
                f"it detects {share:.0%} of the scans with {label}, in {bags:,} bags, under the floor of {floor:.0%} "
                f"(gate.min_class_tpr); more scans with {label} or longer training would raise it",
            )


def _boxes(model: Shipped, floors: GateParams) -> Iterator[Shortfall]:
    measures, floor = model.measures, floors.min_located
    if (map50 := measures.mean("ap50")) is None:
        # With benign bags, the rates alone show whether it looks for threats.
        if (floor or floors.min_map50) and not model.has_benign_bags(floors.min_bags):
            yield Shortfall("boxes", 0, "no test scan has a labelled box, so its boxes cannot be checked; label some")
        return
    shares = {f"{label} boxes": measures.boxed[label].localisation for label in measures.measurable}
    if min(shares.values(), default=1) >= floor:
        shares = {"boxes": measures.matches.boxes.located.mean()}
    for boxes, share in shares.items():
        if share < floor:
            yield Shortfall(
                boxes,
                floor - share,
                f"it locates {share:.0%} of the {boxes}, under the floor of {floor:.0%} (gate.min_located); "
                f"check the labelled boxes, or try {MORE_LEARNING}",
            )
    if map50 < floors.min_map50:
        yield Shortfall(
            "map50",
            floors.min_map50 - map50,
            f"its mAP50, {map50:.3f}, is under the floor of {floors.min_map50:g} (gate.min_map50); "
            f"{MORE_LEARNING} would raise it",
        )


def _plants(planted: PlantedResults, floors: GateParams) -> Iterator[Shortfall]:
    if not (located := planted.located):
        return
    if located.value < floors.min_planted:
        yield Shortfall(
            "planted",
            floors.min_planted - located.value,
            f"it locates {located} of planted threats, under the floor of {floors.min_planted:.0%} "
            "(gate.min_planted); more detector.pastes would raise it",
        )
    if (lead := planted.lead) is not None and max(lead, 0) < floors.min_planted_lead:
        yield Shortfall(
            "lead",
            floors.min_planted_lead - lead,
            f"it locates {located.value:.0%} of the planted threats and marks {located.value - lead:.0%} of the "
            f"harmless plants, and only the difference is evidence, which must be {floors.min_planted_lead:.0%} "
            "(gate.min_planted_lead); more real threat scans, or more harmless objects in the synthetic scans, may "
            "widen it",
        )
