"""Cut the training split's threats out, and some harmless objects to go with them."""

import shutil

from PIL import Image

from ..files import write_csv
from ..params.sections import Params
from ..progress import say, track, warn
from ..scans.pixels.drawing import grid
from ..synthesis.cutouts.harmless import harmless_objects
from ..synthesis.cutouts.patches import boxes_with_scans, one_scan_a_bag, read_patches
from ..synthesis.cutouts.segmentation.scoring import held_out_iou
from ..synthesis.cutouts.segmentation.segmenter import load_segmenter
from ..synthesis.cutouts.segmentation.training import SegmenterTraining
from ..synthesis.cutouts.threats import KEPT, choose_boxes, cut_out
from ..synthesis.physics.colour_table import COLOUR_BAGS, learn_colour_table
from ..synthesis.sprites import HARMLESS, Sprite, save_sprites
from ..tracking.loss_curve import LossCurve
from ..tracking.runs import start_run
from ..workspace.generators import MATERIAL_FILE, Material
from ..workspace.layout import CUTOUTS
from ..workspace.manifests import training_manifest
from ..workspace.outputs import stage_outputs

SHOWN = 48


def run(params: Params) -> None:
    manifest, settings = training_manifest(params), params.cutouts
    train = manifest.of_split("train")
    boxes = choose_boxes(boxes_with_scans(train), settings.max_per_class)
    patches = read_patches(train, boxes)
    material = Material(settings.model_dump_json(), {str(label): own.hash for label, own in boxes.groupby("label")})

    with stage_outputs("cutouts", manifest.simulated) as out, start_run("cutouts", params, manifest, "cutouts") as run:
        bags = one_scan_a_bag(train, COLOUR_BAGS)
        if kept := material.kept_in("cutouts", "segmenter"):
            colours, segmenter = learn_colour_table(bags), load_segmenter(kept)
            shutil.copy(kept / MATERIAL_FILE, out.files)
        else:
            # Each bag is read once, and held only as the segmenter's small background.
            training = SegmenterTraining(patches, settings, params.seed)
            colours, segmenter = learn_colour_table(map(training.add_background, bags)), training.segmenter
            length = settings.segmenter_steps
            LossCurve(run, length).add_all(track(training.steps(), "Learning to find masks", length))
            material.save(out.files)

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
        out.metrics |= held_out_iou(manifest, segmenter)
        run.log_metrics(out.metrics)
        run.log_folder(out.plots)

    say("Cut-outs: " + ", ".join(f"{label} {count:,}" for label, count in counts.items()))
    if "mask_iou" in out.metrics:
        say(f"Masks found from boxes alone have a mean IoU of {out.metrics['mask_iou']:.2f} with the held-out ones.")
    if without := [label for label, count in counts.items() if not count]:
        warn(f"no clean cut-out of {', '.join(without)}, so only photos can add any. {CUTOUTS}/boxes.csv says why.")


def _show(sprites: list[Sprite]) -> Image.Image:
    return grid([sprite.pixels for sprite in sprites[:SHOWN]], 8, 120)
