"""How much scans are scaled. It is measured, so that the network sees threats of one size from any scanner."""

import numpy as np

from ...params.sections import MAX_SCALE, DetectorParams
from ...scans.boxes import XYXY, areas, diagonals
from ...scans.manifest import CROP_COLUMNS, THREAT, Manifest
from ...scans.pixels.palette import has_colour
from ..spec import PAD_TO_PX

# Enlarging adds no detail. Past this scale, threats are left smaller, down to this share of `threat_px`.
USEFUL_SCALE, LEAST_SHARE = 1.5, 0.7
# Of a bag's side. In three public sets, the usual threat's diagonal is from a fifth to a third of it.
THREAT_SHARE = 0.27


def fit_to_scanner(train: Manifest, params: DetectorParams, processes: int = 1) -> DetectorParams:
    """With a `scale`. Where threats stay smaller than `threat_px`, a step takes smaller windows, and as many more."""
    if params.scale:
        return params
    wanted = params.threat_px / usual_threat_px(train)
    share = float(np.clip(USEFUL_SCALE / wanted, LEAST_SHARE, 1))
    # Two digits, so that a few new scans do not change it.
    fitted = {"scale": min(float(f"{share * wanted:.2g}"), MAX_SCALE), "threat_px": round(share * params.threat_px)}
    if params.window_px and share < 1:
        side = min(scaled_window_px(params.window_px, share), params.window_px)
        each = round(params.batch_size * (params.window_px / side) ** 2 / processes)
        fitted |= {"window_px": side, "batch_size": max(each, 1) * processes}
    return params.model_copy(update=fitted)


def scaled_window_px(window_px: int, zoom: float) -> int:
    """The nearest side that the network takes without padding."""
    return max(round(zoom * window_px / PAD_TO_PX), 2) * PAD_TO_PX


def usual_threat_px(train: Manifest, label: str | None = None) -> float:
    """The median diagonal of the class's boxes, or else of all. Without any, it is guessed from the bags' size."""
    for boxes in (train.boxes[train.boxes.label == label], train.boxes):
        if len(boxes):
            return float(np.median(diagonals(boxes[XYXY])))
    crops = train.scans[train.scans.status == THREAT][CROP_COLUMNS].to_numpy(float)
    return THREAT_SHARE * float(np.median(areas(crops))) ** 0.5


def describe_scale(train: Manifest, given: DetectorParams, fitted: DetectorParams) -> str:
    scale, (darkest, brightest) = fitted.scale or 1, train.scans.background.quantile([0.05, 0.95])
    air = f"at {darkest:.0f}" if brightest - darkest < 1 else f"between {darkest:.0f} and {brightest:.0f}"
    coloured = has_colour(train.sample_colours())
    colours = "in colour" if coloured.all() else f"{coloured.mean():.0%} in colour" if coloured.any() else "grey"
    windows = (
        f", and each of a step's {fitted.batch_size} windows {fitted.window_px / scale:,.0f} px"
        if fitted.window_px
        else ""
    )
    return (
        f"The training scans are {colours}, and air lies {air} of 255. The usual threat measures "
        f"{usual_threat_px(train):,.0f} px from corner to corner. Scans are scaled by {scale:g}"
        f"{', as detector.scale says' if given.scale else ''}, so a cell of the network covers "
        f"{fitted.finest_stride / scale:.0f} px of a scan{windows}."
    )
