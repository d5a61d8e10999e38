"""Train a CycleGAN on photos and cut-outs, and translate one class's photos with it."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from ..checkpoints import Checkpoint
from ..detector.data.scale import usual_threat_px
from ..files import write_csv
from ..params.sections import Params
from ..progress import say
from ..scans.manifest import Manifest
from ..synthesis.generators.cyclegan import Cyclegan, count_iterations
from ..synthesis.generators.modelling import silhouettes, usual_objects
from ..synthesis.generators.photos import PhotoObject
from ..synthesis.generators.screening import RealCutouts, screen
from ..synthesis.generators.translation import (
    MIN_TRANSLATED_OVERLAP,
    photo_canvases,
    prepare_photos,
    tinted_blue,
    translate,
)
from ..synthesis.physics.colour_table import load_colour_table
from ..synthesis.sprites import Sprite
from ..tracking.runs import Run
from ..weights import save_weights
from ..workspace.layout import CUTOUTS, OUTPUTS
from ..workspace.outputs import Outputs
from ..workspace.shared_gans import served_classes
from .gan_samples import SHOWN, record_samples, sample_grid
from .gans import GENERATOR_FILE, gan_material, gan_stage, keep_gan, load_shared, train_gan
from .skipping import record_skip

LEFT_OUT = "left-out.csv"


@dataclass(frozen=True)
class ClassPhotos:
    objects: list[PhotoObject]
    left_out: pd.DataFrame
    # What the objects are posed, sized and screened by. None only where there is no object.
    reference: RealCutouts | None

    @classmethod
    def of(cls, label: str, cutouts: list[Sprite], manifest: Manifest, params: Params) -> Self:
        photos = manifest.photos[manifest.photos.label == label]
        if len(cutouts) < params.cyclegan.min_cutouts:
            objects, left_out = usual_objects(manifest.root, photos)
            box_px = usual_threat_px(manifest.of_split("train"), label)
            if not (cutouts := silhouettes(objects, label, box_px, load_colour_table(CUTOUTS))):
                return cls([], left_out, None)
        reference = RealCutouts(cutouts)
        return cls(*prepare_photos(manifest.root, photos, reference), reference)


def run_cyclegan(name: str, label: str, cutouts: list[Sprite], manifest: Manifest, params: Params) -> None:
    settings, stage, photos = params.cyclegan, f"cyclegan/{label}", manifest.photos[manifest.photos.label == label]
    if keep_gan(stage, name, material := gan_material("cyclegan", params, cutouts, photos.hash)):
        return
    with gan_stage(stage, material, params) as (checkpoints, out):
        own, is_served = ClassPhotos.of(label, cutouts, manifest, params), label in served_classes("cyclegan")
        objects, left_out, real = own.objects, own.left_out, own.reference
        pictures = [each.pixels for each in objects]
        write_csv(out.files / LEFT_OUT, left_out)
        sample_grid(pictures).save(out.plots / "photos.png")
        out.metrics = {"cutouts": len(cutouts), "photos": len(photos)}
        out.metrics |= {"photos_left_out": len(left_out), "photo_objects": len(objects)}
        if len(left_out):
            say(f"{OUTPUTS}/{stage}/{LEFT_OUT} lists the {len(left_out):,} photos that are left out, and why.")
        if len(objects) < (fewest := 1 if is_served else settings.min_photos) or real is None:
            record_skip(name, f"its photos give {len(objects)} usable objects, and it needs {fewest}", out)
            return

        with checkpoints.start_run(f"cyclegan-{label}", manifest, "cyclegan", "quality") as run:
            if is_served:
                gan = Cyclegan(settings, params.seed)
                load_shared("cyclegan", gan.translator)
            else:
                gan = train_cyclegan([own], [real], params, checkpoints.open(name), run, out)
            samples = translate(gan, objects, real, load_colour_table(CUTOUTS))
            screened = screen(samples, real, len(objects), MIN_TRANSLATED_OVERLAP)
            baselines = {"untranslated": pictures, "tinted": [tinted_blue(picture) for picture in pictures]}
            record_samples(name, screened, real, baselines, params, run, out)


def train_cyclegan(
    photos: list[ClassPhotos],
    cutouts: list[RealCutouts],
    params: Params,
    checkpoint: Checkpoint,
    run: Run,
    out: Outputs,
) -> Cyclegan:
    gan, side = Cyclegan(params.cyclegan, params.seed), params.cyclegan.size_px
    inputs = np.concatenate(
        [photo_canvases(each.objects, each.reference, side) for each in photos if each.objects and each.reference]
    )
    real, shown = np.concatenate([each.canvases(side) for each in cutouts]), inputs[:: max(len(inputs) // SHOWN, 1)]
    length = count_iterations(params.cyclegan, len(inputs), len(real))
    train_gan(partial(gan.train, inputs, real), length, lambda: gan.translate(shown[:SHOWN]), checkpoint, run, out)
    save_weights(gan.translator, out.files / GENERATOR_FILE)
    return gan
