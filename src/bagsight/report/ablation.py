"""The ablation's results as the paper's tables, in Markdown and CSV."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..evaluation.intervals import Estimate
from ..evaluation.seeds import Seeds
from ..files import write_csv, write_text
from .pages import render

TABLES_FILE = "tables.md"


def write_ablation(
    arms: dict[str, Seeds],
    gains: dict[tuple[str, str], dict[str, Estimate]],
    validation: dict[str, float],
    seed_variance: dict[str, float],
    about: dict[str, Any],
    out: Path,
) -> None:
    estimates = {title: arm.mean.estimates() for title, arm in arms.items()}
    figures = dict.fromkeys(name for each in estimates.values() for name in each)
    text = render(
        "ablation.md",
        **about,
        arms=estimates,
        seeds={title: len(arm.runs) for title, arm in arms.items()},
        labels=[name.removeprefix("ap50.") for name in figures if name.startswith("ap50.")],
        gains=gains,
        validation=validation,
        noise={name: variance**0.5 for name, variance in seed_variance.items()},
    )
    write_text(out / TABLES_FILE, text)
    by_pair = {(title, ""): each for title, each in estimates.items()} | gains
    rows = [
        (arm, minus, name, each.value, each.low, each.high)
        for (arm, minus), found in by_pair.items()
        for name, each in found.items()
    ]
    table = pd.DataFrame(rows, columns=["arm", "minus", "figure", "value", "low", "high"])
    write_csv(out / "tables.csv", table.assign(simulated=about["simulated"]).round(5))
