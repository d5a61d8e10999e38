"""Train one class's DCGAN on its cut-outs, and draw sprites from it."""

from functools import partial

from ..params import Params
from ..synthesis.colour_table import load_colour_table
from ..synthesis.dcgan import Dcgan
from ..synthesis.generation import generate
from ..synthesis.screening import Reference, screen
from ..synthesis.sprites import load_sprites
from ..workspace.layout import CUTOUTS
from .gans import SHOWN, GanTraining, keeping_gan, record_samples, save_generator, show, skip, train_gan
from .outputs import stage_manifest, stage_outputs


def run(params: Params, label: str) -> None:
    manifest, settings, name = stage_manifest("split", params), params.dcgan, f"DCGAN for {label}"
    cutouts = load_sprites(CUTOUTS, label)
    with keeping_gan("dcgan", label, params) as kept, stage_outputs(f"dcgan/{label}", manifest.simulated) as out:
        out.metrics["cutouts"] = len(cutouts)
        show([sprite.pixels for sprite in cutouts]).save(out.plots / "real.png")
        if not settings.iterations:
            return skip(name, "dcgan.iterations is 0", out)
        if len(cutouts) < settings.min_cutouts:
            return skip(name, f"it has {len(cutouts)} cut-outs, and needs {settings.min_cutouts}", out)

        with kept.start_run(f"dcgan-{label}", manifest, "dcgan", "quality") as run:
            reference, gan = Reference(cutouts), Dcgan(settings, params.seed)
            training = GanTraining(
                gan.parts, settings.iterations, partial(gan.train, reference.canvases(settings.size_px))
            )
            train_gan(name, training, lambda: gan.draw(SHOWN, params.seed), kept, run, out)
            save_generator(gan.sampler, out)
            samples = generate(gan, reference, load_colour_table(CUTOUTS), params.seed)
            record_samples(name, screen(samples, reference, settings.samples), reference, {}, params, run, out)
    return None
