"""Train one class's CycleGAN on its photos and cut-outs, and translate the photos."""

from functools import partial

from ..files import write_csv
from ..params import Params
from ..progress import say
from ..synthesis.colour_table import load_colour_table
from ..synthesis.cyclegan import Cyclegan, count_iterations
from ..synthesis.screening import Reference, screen
from ..synthesis.sprites import load_sprites
from ..synthesis.translation import photo_canvases, prepare_photos, tinted_blue, translate
from ..workspace.layout import CUTOUTS, OUTPUTS
from .gans import SHOWN, GanTraining, keeping_gan, record_samples, save_generator, show, skip, train_gan
from .outputs import stage_manifest, stage_outputs

LEFT_OUT = "left-out.csv"


def run(params: Params, label: str) -> None:
    manifest, settings, name = stage_manifest("split", params), params.cyclegan, f"CycleGAN for {label}"
    cutouts, photos = load_sprites(CUTOUTS, label), manifest.photos[manifest.photos.label == label]
    with keeping_gan("cyclegan", label, params) as kept, stage_outputs(f"cyclegan/{label}", manifest.simulated) as out:
        out.metrics = {"cutouts": len(cutouts), "photos": len(photos)}
        show([]).save(out.plots / "photos.png")
        if not (settings.iterations or settings.epochs):
            return skip(name, "its length in params.yaml is 0", out)
        if photos.empty:
            return skip(name, f"the data has no photos in Camera/{label}/", out)
        if len(cutouts) < settings.min_cutouts:
            return skip(name, f"it has {len(cutouts)} cut-outs, and needs {settings.min_cutouts}", out)

        reference = Reference(cutouts)
        objects, left_out = prepare_photos(manifest.root, photos, reference)
        pictures = [each.pixels for each in objects]
        write_csv(out.files / LEFT_OUT, left_out)
        show(pictures).save(out.plots / "photos.png")
        out.metrics |= {"photos_left_out": len(left_out), "photo_objects": len(objects)}
        if len(left_out):
            say(f"{OUTPUTS}/cyclegan/{label}/{LEFT_OUT} lists the {len(left_out):,} photos that are left out, and why.")
        if len(objects) < settings.min_photos:
            return skip(name, f"its photos give {len(objects)} usable objects, and it needs {settings.min_photos}", out)

        with kept.start_run(f"cyclegan-{label}", manifest, "cyclegan", "quality") as run:
            gan, inputs = Cyclegan(settings, params.seed), photo_canvases(objects, reference, settings.size_px)
            steps = count_iterations(settings, len(objects), len(reference.sprites))
            training = GanTraining(gan.parts, steps, partial(gan.train, inputs, reference.canvases(settings.size_px)))
            train_gan(name, training, lambda: gan.translate(inputs[:SHOWN]), kept, run, out)
            save_generator(gan.translator, out)
            screened = screen(translate(gan, objects, reference, load_colour_table(CUTOUTS)), reference, len(objects))
            baselines = {"untranslated": pictures, "tinted": [tinted_blue(picture) for picture in pictures]}
            record_samples(name, screened, reference, baselines, params, run, out)
    return None
