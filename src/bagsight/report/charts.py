"""Charts as pictures, for DVC, MLflow and the reports."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from ..evaluation.measures.measure import Measures

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#555555"]
MAX_BARS = 20


def _figure(panels: int, title: str) -> tuple[Figure, Any]:
    figure = Figure(figsize=(4.2 * panels, 3.4), dpi=110, layout="constrained")
    axes = figure.subplots(1, panels, squeeze=False)[0]
    for each in axes:
        each.set_prop_cycle(color=COLOURS)
        each.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title)
    return figure, axes


def _picture(figure: Figure) -> Image.Image:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return Image.open(file).convert("RGB")


def _plain(text: object) -> str:
    """Matplotlib reads $...$ as a formula, and leaves a name that starts with _ out of a legend."""
    return str(text)[:24].replace("$", r"\$").lstrip("_")


def _grouped_bars(axes: Any, shares: pd.DataFrame, title: str) -> None:
    width = 0.8 / max(len(shares.columns), 1)
    for index, column in enumerate(shares.columns):
        axes.bar(np.arange(len(shares)) - 0.4 + (index + 0.5) * width, shares[column], width, label=_plain(column))
    names = [_plain(name) for name in shares.index]
    slanted = sum(map(len, names)) > 36
    axes.set_xticks(range(len(shares)), names, rotation=45 if slanted else 0, ha="right" if slanted else "center")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set_title(title, fontsize=10)
    if len(shares.columns) > 1:
        axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))


def distribution_chart(boxes_by_set: Mapping[str, pd.DataFrame], title: str) -> Image.Image:
    """The paper's figures 1, 3 and 4, for sets of boxes side by side."""
    sets = {name: boxes for name, boxes in boxes_by_set.items() if len(boxes)}
    figure, (classes, threats, instances) = _figure(3, title)

    def shares(values: Mapping[str, pd.Series]) -> pd.DataFrame:
        return pd.DataFrame({name: each.value_counts(normalize=True) for name, each in values.items()}).fillna(0)

    _grouped_bars(classes, shares({name: b.label for name, b in sets.items()}).head(MAX_BARS), "Boxes by class")
    per_scan = shares({name: boxes.groupby("path").size() for name, boxes in sets.items()})
    _grouped_bars(threats, per_scan.sort_index().head(MAX_BARS), "Threats in a threat scan")
    every = pd.concat(sets.values(), keys=list(sets), names=["set"]) if sets else pd.DataFrame(columns=["label"])
    common = every.label.value_counts().index[: len(COLOURS)]
    per_class = shares({label: every[every.label == label].groupby(["set", "path"]).size() for label in common})
    _grouped_bars(instances, per_class.sort_index().head(MAX_BARS), "Instances of a class in a scan that has it")
    return _picture(figure)


def curves_chart(measures: Measures, title: str) -> Image.Image:
    if not measures.boxed:
        figure, [operating] = _figure(1, title)
        _operating_curve(operating, measures)
        return _picture(figure)
    figure, (precision, miss, operating) = _figure(3, title)
    for label, each in measures.boxed.items():
        curve = each.precision_recall
        precision.step(curve.recall, curve.precision, where="pre", label=f"{_plain(label)} {each.ap50:.2f}")
        miss.semilogx(each.miss_rates.fppi, each.miss_rates.miss_rate, ".-", label=f"{_plain(label)} {each.lamr:.2f}")
    _operating_curve(operating, measures)
    precision.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    miss.set(xlabel="False positives per image", ylabel="Miss rate", ylim=(0, 1.02))
    for axes, heading in ((precision, "AP50"), (miss, "Log-average"), (operating, None)):
        if axes.get_legend_handles_labels()[0]:
            axes.legend(title=heading, fontsize=8, title_fontsize=8)
    return _picture(figure)


def _operating_curve(axes: Any, measures: Measures) -> None:
    """With too few benign bags for a ROC curve, stray alarms take the place of false alarms."""
    axes.set(xlabel="False-alarm rate (FPR)", ylabel="Detection rate (TPR)", xlim=(-0.02, 1), ylim=(0, 1.02))
    false = measures.fpr
    if measures.goes_by_strays and (strays := measures.strays):
        false = measures.stray
        axes.plot(*strays.curve(), label="every threshold")
        axes.set_xlabel("Threat scans with a stray alarm")
    elif roc := measures.roc:
        axes.plot(roc.fpr, roc.tpr, label="every threshold")
    if false and (tpr := measures.tpr):
        across, up = ([[rate.value - rate.low], [rate.high - rate.value]] for rate in (false, tpr))
        axes.errorbar(false.value, tpr.value, up, across, "o", label=f"shipped: {measures.threshold:.3f}")


def study_chart(runs: pd.DataFrame, noise: float | None, lead_aim: float, title: str) -> Image.Image:
    """`runs` are the study's: trial 0 has ratio 0, a pruned trial has no objective, and `chosen` marks the choice."""
    figure, (objective, planted) = _figure(2, title)
    done = runs.dropna(subset="objective")
    for axes, column in ((objective, "objective"), (planted, "lead")):
        for rows, marker, label in ((done.repeat == 0, "o", "trial"), (done.repeat > 0, "x", "another seed")):
            axes.plot(done.ratio[rows], done[column][rows], marker, label=label)
        best = done[done.chosen]
        axes.plot(best.ratio.mean(), best[column].mean(), "*", markersize=14, label="chosen")
        axes.set_xlabel("Synthetic-to-real ratio")
    if noise is not None:
        level = done.objective[done.trial == 0].mean()
        objective.axhspan(level - 2 * noise, level + 2 * noise, color="#e4e8ed", label="ratio 0 ± 2 SD of seeds")
    if len(pruned := runs.ratio[runs.objective.isna()]):
        objective.plot(pruned, [0.03] * len(pruned), "|", transform=objective.get_xaxis_transform(), label="pruned")
    planted.axhline(lead_aim, color=COLOURS[-1], linestyle=":", label="aim")
    objective.set_ylabel("Objective on validation")
    planted.set(ylabel="Threats less harmless plants", ylim=(min(0, done.lead.min() - 0.03), 1.03))
    planted.yaxis.set_major_formatter("{x:.0%}")
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in (objective, planted))
    legend = {label: handle for each in pairs for handle, label in each}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=len(legend), fontsize=8, frameon=False)
    return _picture(figure)
