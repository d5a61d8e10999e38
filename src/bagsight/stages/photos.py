"""Model the objects in the camera photos as steel, for training to paste."""

from itertools import compress

import numpy as np
import pandas as pd

from ..files import write_csv
from ..params.sections import Params
from ..progress import say
from ..scans.pixels.drawing import grid
from ..synthesis.generators.modelling import MODELS_PER_OBJECT, model_decoys, model_threats, odd_ones
from ..synthesis.generators.photos import read_objects
from ..synthesis.physics.colour_table import load_colour_table
from ..synthesis.sprites import HARMLESS, Sprite, load_sprites, save_sprites
from ..workspace.layout import CUTOUTS
from ..workspace.manifests import stage_manifest
from ..workspace.notices import save_notice
from ..workspace.outputs import stage_outputs

SHOWN = 48
ODD = "its outline is unlike those in the class's other photos"


def run(params: Params) -> None:
    manifest, colours = stage_manifest("split", params), load_colour_table(CUTOUTS)
    rng, left_out = np.random.default_rng(params.seed), [pd.DataFrame(columns=["path", "reason"])]
    sprites: list[Sprite] = []
    counts = dict.fromkeys(params.classes.keep, 0)
    with stage_outputs("photos", manifest.simulated) as out:
        for label in sorted(counts.keys() & set(manifest.photos.label)):
            photos = manifest.photos[manifest.photos.label == label]
            objects, unusable = read_objects(manifest.root, photos)
            objects = list(compress(objects, ~odd_ones(objects)))
            unused = photos[~photos.hash.isin([each.photo_hash for each in objects]) & ~photos.path.isin(unusable.path)]
            left_out += [unusable, unused[["path"]].assign(reason=ODD)]
            if made := list(model_threats(objects, label, load_sprites(CUTOUTS, label), colours, rng)):
                grid([each.pixels for each in made[::MODELS_PER_OBJECT][:SHOWN]], 8, 120).save(
                    out.plots / f"{label}.png"
                )
            counts[label], sprites = len(made) // MODELS_PER_OBJECT, sprites + made
        if sprites:
            sprites += model_decoys(load_sprites(CUTOUTS / HARMLESS, HARMLESS), colours, rng)
            summary = "Objects modelled from photos: " + ", ".join(f"{label} {n:,}" for label, n in counts.items())
        else:
            summary = "No modelled threats: the data has no usable photos in Camera/<class>/."
            save_notice(summary, out.plots / "skipped.png")
        save_sprites(out.files, sprites)
        write_csv(out.files / "left-out.csv", pd.concat(left_out).sort_values("path"))
        out.metrics = {"photos": len(manifest.photos), "objects": counts}
    say(summary)
