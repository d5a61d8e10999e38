"""Whether pastes pass for real objects: their colour, a sheet of them, and the model's plants under two projections.

    python benchmarks/pastes.py WORKSPACE --sheet pastes.png

The workspace must have run `evaluate`. The colours need supplied masks, and compare threats that lie on orange matter.
"""

import argparse
import contextlib
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.spatial.distance import cdist

from bagsight.detector.batch_inference import SavedDetector
from bagsight.detector.data.windows import multiplied
from bagsight.evaluation.held_out import load_detections
from bagsight.evaluation.measures.measure import measure
from bagsight.evaluation.measures.planted import measure_planted
from bagsight.params.loading import load_params
from bagsight.scans.pixels.crop import whiten
from bagsight.scans.pixels.decoding import read_image
from bagsight.scans.pixels.drawing import grid
from bagsight.stages.plant import own_objects
from bagsight.synthesis.backgrounds import backgrounds_by_bag
from bagsight.synthesis.compose import compositing
from bagsight.synthesis.compose.planting import plant
from bagsight.synthesis.cutouts.patches import boxes_with_scans, read_patches
from bagsight.synthesis.cutouts.segmentation.segmenter import load_segmenter
from bagsight.synthesis.cutouts.threats import nudged
from bagsight.synthesis.morphology import grown
from bagsight.synthesis.physics.colour_table import load_colour_table
from bagsight.synthesis.physics.matter import darkness, to_matter
from bagsight.synthesis.physics.projection import project
from bagsight.synthesis.sprites import load_sprites
from bagsight.workspace.layout import CUTOUTS, EVALUATED, MODEL
from bagsight.workspace.manifests import stage_manifest

PASTES, SHOWN, MARGIN_PX = 600, 50, 40
STEEL_DARKER = 0.25
PROJECTIONS = {
    "bagsight's projection": project,
    "Plain multiplication": lambda behind, matter, colours, _: multiplied(behind, colours.paint(matter)),
}


def on_orange(whitened, mask):
    """The object's mean colour and that of its surroundings, if those are mostly orange."""
    ring, dark = grown(mask, 12) & ~grown(mask, 5), darkness(to_matter(whitened))
    # A supplied mask covers its object's holes, where the orange shows.
    around, core = whitened[ring].astype(int), ~grown(~mask, 2) & (dark > np.median(dark[ring]) + STEEL_DARKER)
    is_orange = (around[:, 0] > around[:, 1] + 10) & (around[:, 0] > around[:, 2] + 50)
    return (whitened[core].mean(axis=0), around.mean(axis=0)) if core.any() and is_orange.mean() > 0.5 else None


def pastes(manifest, classes, colours):
    """Training cut-outs in the validation split's threat scans, which the real threats' scanners took."""
    rng, bags = np.random.default_rng(0), backgrounds_by_bag(manifest.of_split("val").boxed_threats())
    sprites = [sprite for label in classes for sprite in load_sprites(CUTOUTS, label)]
    for number in range(PASTES):
        sprite, background = sprites[rng.integers(len(sprites))], bags[number % len(bags)][0]
        composite = compositing.Composite(read_image(background.file), background.occupied)
        if placed := composite.place(sprite.pixels, 1.0, rng):
            scan, [mask] = composite.scan_with([placed], colours, rng)
            rows, columns = (np.s_[max(at.min() - MARGIN_PX, 0) : at.max() + MARGIN_PX] for at in np.nonzero(mask))
            yield sprite.label, whiten(scan)[rows, columns], mask[rows, columns]


def compare_colours(manifest, pasted):
    patches = read_patches(manifest, boxes_with_scans(manifest).dropna(subset="mask"))
    masked = [(p.label, p.whitened, nudged(p.mask, to_matter(p.whitened), p.detail_px)) for p in patches]
    for label in sorted({label for label, *_ in pasted}):
        real, ours = (
            np.array([found for name, *picture in objects if name == label and (found := on_orange(*picture))])
            for objects in (masked, pasted)
        )
        if len(real) and len(ours):
            # Darker surroundings make a darker object, so each real threat gets the paste whose own are most alike.
            alike = ours[cdist(real[:, 1], ours[:, 1]).argmin(axis=1)]
            means = (each[:, 0].mean(axis=0).round() for each in (real, alike))
            print(f"{label}, {len(real)} real and {len(ours)} pasted on orange: RGB {next(means)} and {next(means)}")


def compare_plants(test, params, colours):
    real, detector = load_detections(EVALUATED).real, SavedDetector(MODEL)
    threshold = measure(test, real, params.classes.keep, 1).strays.threshold_at(0.9)
    sprites = own_objects(test, load_segmenter(CUTOUTS), colours)
    for name, projection in PROJECTIONS.items():
        with tempfile.TemporaryDirectory() as scratch, mock.patch.object(compositing, "project", projection):
            planted = plant(test, sprites, params.planting.threats, colours, params.split.seed, Path(scratch))
            found = measure_planted(planted, detector.detect_all(planted, name), real, threshold)
        print(f"{name}, at 90% TPR:\n  located {found.located}\n  harmless {found.controls()['harmless_located']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--sheet", type=Path, required=True)
    arguments = parser.parse_args()
    with contextlib.chdir(arguments.workspace):
        params, colours = load_params(), load_colour_table(CUTOUTS)
        manifest = stage_manifest("split", params)
        pasted = list(pastes(manifest, params.classes.keep, colours))
        compare_colours(manifest, pasted)
        compare_plants(manifest.of_split("test"), params, colours)
    grid([picture for _, picture, _ in pasted[:SHOWN]], 10, 190).save(arguments.sheet)


if __name__ == "__main__":
    main()
