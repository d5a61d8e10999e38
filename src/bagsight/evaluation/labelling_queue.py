"""Which unlabelled scans would teach a model the most."""

import numpy as np
import pandas as pd

from .measures.cannot_clear import is_reason, reasons_in

# Of a scan's worth: in bits, as a detection with a score of a half is worth one.
UNFAMILIAR_WORTH = 2.0
MOST_DOUBTS = 5
UNSURE = (0.1, 0.9)
NOTHING = "the model finds next to nothing in it"


def labelling_queue(scans: pd.DataFrame, detections: pd.DataFrame, known_bags: set[str]) -> pd.DataFrame:
    """`path`, `reason` and `worth` of one scan for each bag, the most useful first.

    A scan is worth the entropy of its detections. A bag that has labels already comes last.
    """
    found, reasons = detections[~is_reason(detections)], reasons_in(detections)
    score = found.score.clip(1e-6, 1 - 1e-6)
    found = found.assign(doubt=-(score * np.log2(score) + (1 - score) * np.log2(1 - score)))
    doubts = found.sort_values("doubt", ascending=False).groupby("path").head(MOST_DOUBTS)
    worst = doubts.drop_duplicates("path")
    said = dict(zip(worst.path, map(_reason, worst.label, worst.score), strict=True))
    queue = scans[["path", "group"]].assign(
        reason=scans.path.map(said).fillna(NOTHING).astype("str"),
        worth=scans.path.map(doubts.groupby("path").doubt.sum()).astype(float).fillna(0),
    )
    unfamiliar, blank = (queue.path.isin(reasons.path[reasons.reason == each]) for each in ("unfamiliar", "blank"))
    queue.loc[unfamiliar, "reason"] = "it is unlike the training scans"
    queue.loc[unfamiliar, "worth"] += UNFAMILIAR_WORTH
    queue.loc[blank, ["reason", "worth"]] = "it is blank", 0.0
    queue.loc[known := queue.group.isin(known_bags), "reason"] = "another scan of its bag has labels already"
    queue = queue.assign(known=known).sort_values(["known", "worth", "path"], ascending=[True, False, True])
    return queue.drop_duplicates("group")[["path", "reason", "worth"]].round(3)


def _reason(label: str, score: float) -> str:
    if score < UNSURE[0]:
        return NOTHING
    return f"the model is {'sure' if score > UNSURE[1] else 'unsure'} of a detection: {label}, {score:.2f}"
