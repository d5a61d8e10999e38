"""Which of a detector's boxes in scans of known classes are sure enough to train on."""

import pandas as pd

from ..scans.manifest import BENIGN, THREAT, Manifest

# A box must score higher than its class does in this share of the benign scans.
ABOVE_BENIGN = 0.9
# A scan's further boxes count from this share of its best score.
FURTHER_SHARE = 0.6


def sure_boxes(scanned: Manifest, detections: pd.DataFrame, sure_share: float) -> pd.DataFrame:
    """A scan gets boxes only if each of its classes is found in it. Only those classes get any."""
    threats, benign = (scanned.scans[scanned.scans.status == status] for status in (THREAT, BENIGN))
    best = detections.groupby(["path", "label"], as_index=False).score.max().rename(columns={"score": "best"})
    named = threats[["path", "labels"]].explode("labels").rename(columns={"labels": "label"})
    named = named.astype({"label": "str"}).merge(best, how="left").fillna({"best": 0})

    def limit(label: str, scores: pd.Series) -> float:
        in_benign = best[best.label == label].set_index("path").best.reindex(benign.path, fill_value=0)
        return float(max(scores.quantile(1 - sure_share), in_benign.quantile(ABOVE_BENIGN)))

    limits = {label: limit(str(label), scores) for label, scores in named.groupby("label").best}
    is_sure = (named.best >= named.label.map(limits)) & (named.best > 0)
    found = detections.merge(named[is_sure.groupby(named.path).transform("all")])
    return found[found.score >= FURTHER_SHARE * found.best][detections.columns].reset_index(drop=True)
