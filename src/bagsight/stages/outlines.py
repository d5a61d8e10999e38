"""Find each training threat's outline in its box, so that training can turn scans by any angle."""

from functools import partial

from ..detector.data.outlines import hull_of, margin_of
from ..parallel import map_in_threads
from ..params.sections import Params
from ..progress import say
from ..scans.boxes import XYXY, diagonals
from ..synthesis.cutouts.patches import patches_of_scan, pixels_per_detail
from ..synthesis.cutouts.segmentation.segmenter import load_segmenter
from ..workspace.layout import CUTOUTS, OUTLINES
from ..workspace.manifests import training_manifest
from ..workspace.outputs import stage_outputs


def run(params: Params) -> None:
    train, segmenter = training_manifest(params).of_split("train"), load_segmenter(CUTOUTS)
    boxes = train.boxes.merge(train.scans[["path", "hash", "group"]]).sort_values("path", kind="stable")
    scans, hulls, margins = [rows for _, rows in boxes.groupby("path")], [], []
    read = partial(patches_of_scan, train.root, pixels_per_detail(diagonals(train.boxes[XYXY])))
    for patches in map_in_threads(read, scans, "Outlining threats"):
        for patch in patches:
            mask = (segmenter.find(patch).mask if patch.mask is None else patch.mask) & patch.box_mask()
            hulls.append(hull_of(mask).ravel())
            margins.append(margin_of(mask, patch.xyxy))
    outlined = boxes[["path", "label", *XYXY]].assign(hull=hulls, margin=margins)
    with stage_outputs("outlines", train.simulated) as out:
        outlined.to_parquet(out.files / OUTLINES.name, index=False)
        out.metrics = {"boxes": len(outlined), "margin_px": outlined.groupby("label").margin.median().to_dict()}
    say(f"{len(outlined):,} boxes have an outline.")
