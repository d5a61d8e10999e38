"""Whether a candidate may become the champion."""

from .measures import Measures


def objections(candidate: Measures, champion: Measures | None, target_tpr: float, max_fpr: float) -> list[str]:
    """Why the candidate must not be promoted. Both models were measured on the same test scans."""
    tpr, fpr = candidate.tpr, candidate.fpr
    if tpr is None or fpr is None:
        return ["the test split lacks threat scans or benign scans, so the floors cannot be checked"]
    found = []
    if tpr.high < target_tpr:
        found.append(f"its detection rate, {tpr}, is wholly under the target of {target_tpr:.0%}")
    if fpr.value > max_fpr:
        found.append(f"its false-alarm rate, {fpr}, is over the limit of {max_fpr:.0%}")
    if champion is None:
        return found

    # A class in a handful of bags would decide by luck.
    labels = candidate.measurable or None
    ours, theirs = candidate.mean("ap50", labels) or 0.0, champion.mean("ap50", labels) or 0.0
    if ours < theirs:
        found.append(f"its mAP50 of {ours:.3f} is under the champion's {theirs:.3f}")
    if champion.tpr and tpr.high < champion.tpr.value:
        found.append(f"its detection rate, {tpr}, is wholly under the champion's {champion.tpr.value:.1%}")
    if champion.fpr and fpr.low > champion.fpr.value:
        found.append(f"its false-alarm rate, {fpr}, is wholly over the champion's {champion.fpr.value:.1%}")
    return found
