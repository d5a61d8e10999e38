"""Whether a candidate may become the champion. Validation decides, and test only vetoes."""

from dataclasses import dataclass, field

from ..params import GateParams
from ..scans.manifest import BENIGN, THREAT, Manifest
from .bootstrap import PLANTED
from .evidence import Evidence
from .intervals import Estimate
from .measures import MIN_MEASURABLE_BAGS

PROMOTED, REFUSED, PASSED, KEPT = "promoted", "refused", "passed", "kept"
# Under this, a gain is the hardware's rounding.
MIN_GAIN = 1e-4


@dataclass(frozen=True)
class Compared:
    figure: str
    candidate: float
    champion: float
    gain: Estimate
    # Whether a significant loss refuses the candidate.
    vetoes: bool


@dataclass
class Verdict:
    model: str
    version: int
    # Before this verdict.
    champion: int | None
    verdict: str = REFUSED
    reasons: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)
    comparison: list[Compared] = field(default_factory=list)
    # On validation: the candidate's, then the champion's.
    objectives: list[float] = field(default_factory=list)
    compared_scans: int = 0

    @property
    def headline(self) -> str:
        stays = f"Version {self.champion} stays the champion" if self.champion else "There is no champion"
        return {
            PROMOTED: f"Promoted: version {self.version} is the champion",
            REFUSED: f"Refused: version {self.version} is not promoted. {stays}",
            PASSED: f"Passed, but not promoted: version {self.version}. {stays}",
            KEPT: f"No change: version {self.version} is the champion",
        }[self.verdict]


def under_the_floors(test: Evidence, target_tpr: float, floors: GateParams) -> list[str]:
    tpr, fpr, planted = test.measures.tpr, test.measures.fpr, test.planted.located
    if tpr is None or fpr is None:
        return ["the test split lacks threat scans or benign scans, so the floors cannot be checked"]
    found = []
    if tpr.high < target_tpr:
        found.append(f"its detection rate, {tpr}, is wholly under the target of {target_tpr:.0%}")
    if fpr.value > floors.max_fpr:
        found.append(f"its false-alarm rate, {fpr}, is over the limit of {floors.max_fpr:.0%}")
    if planted and planted.value < floors.min_planted:
        found.append(f"it locates {planted} of planted threats, under the floor of {floors.min_planted:.0%}")
    return found


def too_few_to_compare(left: Manifest, whole: Manifest, split: str) -> list[str]:
    """`left` is `whole` without the bags that the champion has seen."""
    for kind in (THREAT, BENIGN):
        now, before = (each.scans.group[each.scans.status == kind].nunique() for each in (left, whole))
        if not now or now < min(MIN_MEASURABLE_BAGS, before):
            return [f"too few {kind} scans of the {split} split are new to the champion, so the two cannot be compared"]
    return []


def compare(candidate: Evidence, champion: Evidence) -> list[Compared]:
    """Paired by bag. Both were measured on the same scans."""
    ours, theirs = candidate.resampled, champion.resampled
    figures = {"tpr": ("detection rate", True), "fpr": ("false-alarm rate", False), "map50": ("mAP50", False)}
    figures |= {f"ap50.{label}": (f"AP50 for {label}", True) for label in candidate.measures.measurable}
    figures[PLANTED] = "share of planted threats located", True
    return [
        Compared(figure, float(ours.values[key]), float(theirs.values[key]), ours.gain_over(theirs, key), vetoes)
        for key, (figure, vetoes) in figures.items()
        if key in ours.groups
    ]


def significant_losses(comparison: list[Compared]) -> list[str]:
    return [
        f"its {each.figure} is {each.candidate:.3f} to the champion's {each.champion:.3f}, "
        f"a significant loss of {Estimate(-each.gain.value, -each.gain.high, -each.gain.low):.3f}"
        for each in comparison
        if each.vetoes and each.gain.high < 0
    ]


def no_gain(candidate: float, champion: float) -> list[str]:
    """Of the objective on validation."""
    if candidate >= champion + MIN_GAIN:
        return []
    return [f"its objective on validation, {candidate:.4f}, is no gain over the champion's {champion:.4f}"]
