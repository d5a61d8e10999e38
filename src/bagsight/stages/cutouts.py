"""Cut the training split's threats out, and some harmless objects to go with them."""

import numpy as np
import pandas as pd
from PIL import Image

from ..files import write_csv
from ..params import Params
from ..progress import say, track, warn
from ..report.pictures import grid
from ..scans.manifest import Manifest
from ..synthesis.colour_table import learn_colour_table
from ..synthesis.cutouts import KEPT, choose_boxes, cut_out
from ..synthesis.harmless import harmless_objects
from ..synthesis.patches import boxes_with_scans, one_scan_a_bag, read_patches
from ..synthesis.segmentation.segmenter import Segmenter, mask_iou
from ..synthesis.segmentation.training import SegmenterTraining
from ..synthesis.sprites import HARMLESS, Sprite, save_sprites
from ..tracking.runs import LossCurve, start_run
from ..workspace.layout import CUTOUTS
from .outputs import stage_manifest, stage_outputs

SHOWN = 48
GROUND_BAGS, COLOUR_BAGS = 160, 60
MAX_MASKS_MEASURED = 1000


def run(params: Params) -> None:
    manifest, settings = stage_manifest("split", params), params.cutouts
    train = manifest.of_split("train")
    patches = read_patches(train, choose_boxes(boxes_with_scans(train), settings.max_per_class))

    with stage_outputs("cutouts", manifest.simulated) as out, start_run("cutouts", params, manifest, "cutouts") as run:
        colours = learn_colour_table(one_scan_a_bag(train, COLOUR_BAGS))
        training = SegmenterTraining(patches, one_scan_a_bag(train, GROUND_BAGS), settings, params.seed)
        segmenter, curve = training.segmenter, LossCurve(run, settings.segmenter_steps)
        steps = track(training.steps(), "Learning to find masks", settings.segmenter_steps)
        for step, losses in enumerate(steps, start=1):
            curve.add(step, losses)

        threats, fates = cut_out(patches, segmenter.find, colours)
        harmless = harmless_objects(train, colours)
        colours.save(out.files)
        segmenter.save(out.files)
        save_sprites(out.files, threats)
        save_sprites(out.files / HARMLESS, harmless)
        write_csv(out.files / "boxes.csv", fates.sort_values(["path", "label"]))
        for label in sorted({sprite.label for sprite in threats}):
            _show([sprite for sprite in threats if sprite.label == label]).save(out.plots / f"{label}.png")
        _show(harmless).save(out.plots / f"{HARMLESS}.png")

        counts = {label: int(((fates.label == label) & (fates.fate == KEPT)).sum()) for label in params.classes.keep}
        out.metrics = {"cutouts": counts, "boxes_tried": len(fates), "harmless_objects": len(harmless)}
        out.metrics |= _held_out_iou(manifest, segmenter)
        run.log_metrics(out.metrics)
        run.log_folder(out.plots)

    say("Cut-outs: " + ", ".join(f"{label} {count:,}" for label, count in counts.items()))
    if "mask_iou" in out.metrics:
        say(f"Masks found from boxes alone have a mean IoU of {out.metrics['mask_iou']:.2f} with the held-out ones.")
    if without := [label for label, count in counts.items() if not count]:
        warn(f"no clean cut-out of {', '.join(without)}, so none is synthesized. {CUTOUTS}/boxes.csv says why.")


def _held_out_iou(manifest: Manifest, segmenter: Segmenter) -> dict[str, object]:
    """Only reported: nothing that is measured here reaches a cut-out."""
    held_out = manifest.where(manifest.scans.split != "train")
    patches = read_patches(held_out, boxes_with_scans(held_out).dropna(subset="mask").head(MAX_MASKS_MEASURED))
    ious = pd.Series([mask_iou(segmenter.find(patch).mask, np.asarray(patch.mask)) for patch in patches], dtype=float)
    if ious.empty:
        return {}
    by_class = ious.groupby([patch.label for patch in patches]).mean().to_dict()
    return {"mask_iou": float(ious.mean()), "mask_iou_by_class": by_class, "masks_measured": len(ious)}


def _show(sprites: list[Sprite]) -> Image.Image:
    return grid([sprite.pixels for sprite in sprites[:SHOWN]], 8, 120)
