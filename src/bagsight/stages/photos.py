"""Model the objects in the camera photos as steel, for training to paste."""

from ..files import write_csv
from ..params.sections import Params
from ..progress import say
from ..scans.pixels.drawing import grid
from ..sources import MODELLED
from ..synthesis.generators.modelling import MODELS_PER_OBJECT, model_photos
from ..synthesis.physics.colour_table import load_colour_table
from ..synthesis.sprites import HARMLESS, load_sprites, save_sprites
from ..training.skipping import skip
from ..workspace.layout import CUTOUTS
from ..workspace.manifests import stage_manifest
from ..workspace.notices import save_notice
from ..workspace.outputs import stage_outputs

SHOWN = 48


def run(params: Params) -> None:
    if not params.detector.pastes.get(MODELLED):
        return skip("photos", "modelled threats", "detector.pastes has none")
    manifest = stage_manifest("split", params)
    cutouts = [sprite for label in manifest.photos.label.unique() for sprite in load_sprites(CUTOUTS, label)]
    cutouts += load_sprites(CUTOUTS / HARMLESS, HARMLESS) if len(manifest.photos) else []
    sprites, left_out = model_photos(manifest.root, manifest.photos, cutouts, load_colour_table(CUTOUTS), params.seed)
    objects = {
        label: [each.pixels for each in sprites if each.label == label][::MODELS_PER_OBJECT]
        for label in params.classes.keep
    }
    summary = "Objects modelled from photos: " + ", ".join(f"{label} {len(own):,}" for label, own in objects.items())
    with stage_outputs("photos", manifest.simulated) as out:
        save_sprites(out.files, sprites)
        write_csv(out.files / "left-out.csv", left_out)
        for label, own in objects.items():
            if own:
                grid(own[:SHOWN], 8, 120).save(out.plots / f"{label}.png")
        if not sprites:
            summary = "No modelled threats: the data has no usable photos in Camera/<class>/."
            save_notice(summary, out.plots / "skipped.png")
        out.metrics = {"photos": len(manifest.photos), "objects": {label: len(own) for label, own in objects.items()}}
    return say(summary)
