"""Results as lines of text."""

from ..evaluation.evidence import Evidence
from ..evaluation.measures import MIN_MEASURABLE_BAGS, Measures


def _rates(measures: Measures) -> str:
    return (
        f"Detection rate (TPR):   {measures.tpr or 'not measurable: no threat scans'}\n"
        f"False-alarm rate (FPR): {measures.fpr or 'not measurable: no benign scans'}"
    )


def describe_measures(measures: Measures) -> str:
    width = max(map(len, [*measures.classes, "class"]))
    lines = [f"{'class':<{width}}  boxes   bags   AP50   LAMR  localisation"]
    for label, each in measures.classes.items():
        if each is None:
            lines.append(f"{label:<{width}}      0      0  not measurable")
            continue
        note = "" if label in measures.measurable else f"  (under {MIN_MEASURABLE_BAGS} bags: too few to trust)"
        figures = f"{each.ap50:5.3f}  {each.lamr:5.3f}  {each.localisation:12.3f}"
        lines.append(f"{label:<{width}}  {each.boxes:5}  {each.bags:5}  {figures}{note}")
    if measures.boxed:
        ap50, lamr, localisation = (measures.mean(name) for name in ("ap50", "lamr", "localisation"))
        lines.append(f"{'mean':<{width}}{'':14}  {ap50:5.3f}  {lamr:5.3f}  {localisation:12.3f}")
    return "\n".join([*lines, f"At a threshold of {measures.threshold:g}:", _rates(measures)])


def describe_headline(evidence: Evidence) -> str:
    map50, labels = evidence.estimates.get("map50"), ", ".join(evidence.measures.measurable)
    mean = f"mAP50 over {labels}: {map50:.3f}" if map50 else f"mAP50: no class is in {MIN_MEASURABLE_BAGS} bags"
    return "\n".join([_rates(evidence.measures), _planted(evidence), mean])


def describe_evidence(evidence: Evidence) -> str:
    return f"{describe_measures(evidence.measures)}\n{_planted(evidence)}"


def _planted(evidence: Evidence) -> str:
    return f"Planted and located:    {evidence.planted.located or 'not measurable: no threat could be planted'}"


def paste_caveats(evidence: Evidence) -> list[str]:
    controls = evidence.planted.controls()
    harmless, unplanted = controls["harmless_located"], controls["unplanted_located"]
    if not (harmless and unplanted and harmless.low > unplanted.high):
        return []
    return [
        f"The detector also marks {harmless.value:.0%} of the harmless objects that were planted. "
        "It may respond to the paste itself, so the share of planted threats located may flatter."
    ]
