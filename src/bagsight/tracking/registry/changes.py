"""What tells a version from the champion before it: its scans, its params and its figures."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...evaluation.comparison import FPR, MAP50, STRAY, TPR
from ...evaluation.verdict import Verdict
from ...params.keys import by_key, spelt
from ...params.sections import Params
from ...scans.seen import count_relabelled
from ..runs import PARAMS_ARTIFACT, Run
from .versions import Version

MOST_PARAMS = 12
# They bear on no model.
UNTOLD = ("compute.", "data.root", "format")


@dataclass(frozen=True)
class Changes:
    champion: int
    # Of the training and validation scans.
    new_scans: int
    relabelled_scans: int
    # Each key's value before and now. None if the champion's params are lost.
    params: dict[str, tuple[Any, Any]] | None

    def in_brief(self, verdict: Verdict) -> str:
        """The differences on the same test scans, and their causes."""
        shown = {MAP50: "mAP {:+.2f}", FPR: "FPR {:+.0%}"}
        gains = {each.figure: each.candidate - each.champion for each in verdict.comparison}
        differences = " ".join(text.format(gains[figure]) for figure, text in shown.items() if figure in gains)
        parts = [f"{key.rpartition('.')[2]} {spelt(now)}" for key, (_, now) in (self.params or {}).items()][:2]
        if self.params and "preset" in self.params:
            parts = [f"preset {self.params['preset'][1]}"]
        parts += [f"+{self.new_scans:,} scans"] * bool(self.new_scans)
        parts += [f"{self.relabelled_scans:,} relabelled"] * bool(self.relabelled_scans)
        return f"{differences or 'not compared'}: {', '.join(parts) or 'same scans and params'}"

    def describe(self, verdict: Verdict) -> str:
        params = [f"{key} from {spelt(was)} to {spelt(now)}" for key, (was, now) in (self.params or {}).items()]
        params[MOST_PARAMS:] = [f"{len(params) - MOST_PARAMS} more"] * (len(params) > MOST_PARAMS)
        figures = [
            f"{each.figure} from {each.champion:.3f} to {each.candidate:.3f}"
            for each in verdict.comparison
            if each.figure in (MAP50, TPR, FPR, STRAY)
        ]
        return (
            f"Since version {self.champion}:\n"
            f"- Scans: {self.new_scans:,} new for training and validation, {self.relabelled_scans:,} relabelled.\n"
            f"- Params: {'not known' if self.params is None else '; '.join(params) or 'the same'}.\n"
            f"- On the same test scans: {'; '.join(figures) or 'not compared'}."
        )


def find_changes(champion: Version, its_seen: pd.DataFrame, seen: pd.DataFrame, params: Params) -> Changes:
    is_new = ~seen.pixel_hash.isin(its_seen.pixel_hash)
    earlier, changed = champion.run_id and Run(champion.run_id).read_json(PARAMS_ARTIFACT), None
    if earlier:
        before, now = by_key(earlier), by_key(params.model_dump(mode="json"))
        told = [key for key in now if key in before and not key.startswith(UNTOLD)]
        changed = {key: (before[key], now[key]) for key in told if before[key] != now[key]}
    return Changes(champion.number, seen.pixel_hash[is_new].nunique(), count_relabelled(its_seen, seen), changed)
