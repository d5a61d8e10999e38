"""Which of a detector's boxes in scans of known classes are sure enough to train on, as threats or as harmless."""

import numpy as np
import pandas as pd

from ..scans.boxes import XYXY, diagonals, pairwise_iou
from ..scans.manifest import BENIGN, THREAT, Manifest

# A box must score higher than its class does in this share of the benign scans.
ABOVE_BENIGN = 0.9
# A scan's further boxes count from this share of the score that makes their class sure.
FURTHER_SHARE = 0.6
# A class whose sure boxes usually score this is believed in the scans of other classes too.
WELL_KNOWN = 0.5
# A class's size is that of its surest boxes. They often fall short of a threat's ends, so it is above their median.
SUREST_SHARE, SIZE_QUANTILE = 0.3, 0.6
# Against that size. A box's score fades from the first to the second, and a smaller one is a zip or a key.
SMALL, TINY = 0.8, 0.5
# A box that overlaps a likely threat's by more may be that threat under another name.
APART_IOU, LIKELY = 0.15, 0.1


def surest_boxes(scanned: Manifest, detections: pd.DataFrame, sure_share: float) -> pd.DataFrame:
    """The best box of each of a scan's classes, for the surest scans of that class."""
    sized, benign = _sized(scanned, detections), scanned.scans.path[scanned.scans.status == BENIGN]
    best, scans_of = _best(sized), _named(scanned).label.value_counts()

    def surest(label: str) -> pd.DataFrame:
        of_class = best[best.label == label]
        in_benign = of_class.set_index("path").score.reindex(benign, fill_value=0).quantile(ABOVE_BENIGN)
        kept = of_class[of_class.named & (of_class.score > np.nan_to_num(in_benign))]
        return kept.head(max(round(sure_share * scans_of[label]), 1))

    return pd.concat(map(surest, sorted(scans_of.index)))[detections.columns]


def sure_boxes(scanned: Manifest, detections: pd.DataFrame, sure_share: float) -> pd.DataFrame:
    """All the boxes of the scans in which each of their classes is found. One that is left out would be background."""
    surest, sized, named = surest_boxes(scanned, detections, sure_share), _sized(scanned, detections), _named(scanned)
    whole = named.groupby("path").size().eq(surest.groupby("path").size())
    least = sized.label.map(FURTHER_SHARE * surest.groupby("label").score.min()).astype(float)
    believed = sized.named | sized.label.isin(_well_known(surest))
    kept = sized[sized.path.isin(whole.index[whole]) & believed & (sized.score >= least)]
    return _without_parts(kept)[detections.columns].reset_index(drop=True)


def look_alikes(scanned: Manifest, detections: pd.DataFrame, surest: pd.DataFrame) -> pd.DataFrame:
    """What passes for a threat, and mostly is none: far too small, or in a scan of another class."""
    sized = _sized(scanned, detections)
    likely = dict(list(sized[sized.named & (sized.score > LIKELY)].groupby("path")))
    strays = _best(sized[~sized.named & ~sized.label.isin(_well_known(surest)) & (sized.score > 0)])
    room = surest.label.value_counts().reindex(strays.label, fill_value=0).to_numpy()
    strays = strays[strays.groupby("label").cumcount() < room]
    apart = [
        path not in likely or pairwise_iou(box[None], likely[path][XYXY].to_numpy()).max() < APART_IOU
        for path, box in zip(strays.path, strays[XYXY].to_numpy(), strict=True)
    ]
    tiny = detections[sized.score == 0].nlargest(len(surest) // 3, "score")
    return pd.concat([strays.loc[apart], tiny])[detections.columns]


def _named(scanned: Manifest) -> pd.DataFrame:
    threats = scanned.scans[scanned.scans.status == THREAT]
    return threats[["path", "labels"]].explode("labels").rename(columns={"labels": "label"}).astype({"label": "str"})


def _sized(scanned: Manifest, detections: pd.DataFrame) -> pd.DataFrame:
    """With lower scores for boxes that are small for their class, and whether each one's scan is `named` after it."""
    named = pd.MultiIndex.from_frame(detections[["path", "label"]]).isin(pd.MultiIndex.from_frame(_named(scanned)))
    found = detections.assign(named=named, size=diagonals(detections[XYXY]))
    best = _best(found[found.named])
    surest = best[best.groupby("label").cumcount() <= SUREST_SHARE * best.groupby("label").path.transform("size")]
    usual = found.label.map(surest.groupby("label")["size"].quantile(SIZE_QUANTILE)).astype(float).fillna(found["size"])
    return found.assign(score=found.score * np.interp(found["size"] / usual, [TINY, SMALL], [0, 1]))


def _best(found: pd.DataFrame) -> pd.DataFrame:
    return found.sort_values("score", ascending=False, kind="stable").drop_duplicates(["path", "label"])


def _well_known(surest: pd.DataFrame) -> pd.Index:
    usual = surest.groupby("label").score.median()
    return usual.index[usual >= WELL_KNOWN]


def _without_parts(found: pd.DataFrame) -> pd.DataFrame:
    """Of the boxes on one object, such as a knife's and its blade's, the best."""
    found, kept = found.sort_values("score", ascending=False, kind="stable"), []
    for _, own in found.groupby("path"):
        xyxy = own[XYXY].to_numpy()
        kept += list(own.index[np.tril(pairwise_iou(xyxy, xyxy), -1).max(axis=1) < 2 * APART_IOU])
    return found.loc[sorted(kept)]
