"""What a detection rate and a false-alarm rate mean at a checkpoint, where threats are rare."""

from dataclasses import dataclass

from ..statistics.intervals import Estimate

ONE_IN = (10, 100, 1000)


@dataclass(frozen=True)
class AtPrevalence:
    # The share of alarms that are threats. None where nothing alarms.
    precision: Estimate | None
    false_alarms_per_1000: Estimate
    misses_per_1000: Estimate


def at_prevalence(tpr: Estimate, fpr: Estimate, one_in: int) -> AtPrevalence:
    """Each interval takes the ends of both rates' intervals."""
    threats = 1000 / one_in
    benign = 1000 - threats

    def precision(detected: float, false: float) -> float:
        return threats * detected / (threats * detected + benign * false)

    ends = ((tpr.value, fpr.value), (tpr.low, fpr.high), (tpr.high, fpr.low))
    return AtPrevalence(
        Estimate(*(precision(*pair) for pair in ends)) if tpr.value or fpr.value else None,
        Estimate(benign * fpr.value, benign * fpr.low, benign * fpr.high),
        Estimate(threats * (1 - tpr.value), threats * (1 - tpr.high), threats * (1 - tpr.low)),
    )


def prevalences(tpr: Estimate | None, fpr: Estimate | None) -> dict[int, AtPrevalence]:
    return {one_in: at_prevalence(tpr, fpr, one_in) for one_in in ONE_IN} if tpr and fpr else {}
