"""Train one class's CycleGAN on its photos and cut-outs, and translate the photos."""

from functools import partial

from ..files import write_csv
from ..params.sections import Params
from ..progress import say
from ..scans.manifest import Manifest
from ..synthesis.generators.cyclegan import Cyclegan, count_iterations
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
from ..weights import save_weights
from ..workspace.layout import CUTOUTS, OUTPUTS
from .gan_samples import SHOWN, record_samples, sample_grid
from .gans import GENERATOR_FILE, gan_material, gan_stage, keep_gan, train_gan
from .skipping import record_skip

LEFT_OUT = "left-out.csv"


def run_cyclegan(name: str, label: str, cutouts: list[Sprite], manifest: Manifest, params: Params) -> None:
    settings, real, photos = params.cyclegan, RealCutouts(cutouts), manifest.photos[manifest.photos.label == label]
    if keep_gan("cyclegan", label, name, material := gan_material("cyclegan", params, cutouts, photos.hash)):
        return
    with gan_stage("cyclegan", label, material, params) as (checkpoints, out):
        objects, left_out = prepare_photos(manifest.root, photos, real)
        pictures = [each.pixels for each in objects]
        write_csv(out.files / LEFT_OUT, left_out)
        sample_grid(pictures).save(out.plots / "photos.png")
        out.metrics = {"cutouts": len(cutouts), "photos": len(photos)}
        out.metrics |= {"photos_left_out": len(left_out), "photo_objects": len(objects)}
        if len(left_out):
            say(f"{OUTPUTS}/cyclegan/{label}/{LEFT_OUT} lists the {len(left_out):,} photos that are left out, and why.")
        if len(objects) < settings.min_photos:
            record_skip(name, f"its photos give {len(objects)} usable objects, and it needs {settings.min_photos}", out)
            return

        with checkpoints.start_run(f"cyclegan-{label}", manifest, "cyclegan", "quality") as run:
            gan, inputs = Cyclegan(settings, params.seed), photo_canvases(objects, real, settings.size_px)
            train = partial(gan.train, inputs, real.canvases(settings.size_px))
            length = count_iterations(settings, len(objects), len(real.sprites))
            train_gan(train, length, lambda: gan.translate(inputs[:SHOWN]), checkpoints.open(name), run, out)
            save_weights(gan.translator, out.files / GENERATOR_FILE)
            samples = translate(gan, objects, real, load_colour_table(CUTOUTS))
            screened = screen(samples, real, len(objects), MIN_TRANSLATED_OVERLAP)
            baselines = {"untranslated": pictures, "tinted": [tinted_blue(picture) for picture in pictures]}
            record_samples(name, screened, real, baselines, params, run, out)
