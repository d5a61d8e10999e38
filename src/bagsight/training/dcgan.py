"""Train one class's DCGAN on its cut-outs, and draw sprites from it."""

from functools import partial

from ..params.sections import Params
from ..synthesis.generators.dcgan import Dcgan
from ..synthesis.generators.generation import MIN_GENERATED_OVERLAP, generate
from ..synthesis.generators.screening import RealCutouts, screen
from ..synthesis.physics.colour_table import load_colour_table
from ..synthesis.sprites import Sprite
from ..weights import save_weights
from ..workspace.layout import CUTOUTS
from ..workspace.manifests import stage_manifest
from .gan_samples import SHOWN, record_samples, sample_grid
from .gans import GENERATOR_FILE, gan_material, gan_stage, keep_gan, train_gan


def run_dcgan(name: str, label: str, cutouts: list[Sprite], params: Params) -> None:
    manifest, settings = stage_manifest("split", params), params.dcgan
    if keep_gan("dcgan", label, name, material := gan_material("dcgan", params, cutouts)):
        return
    with (
        gan_stage("dcgan", label, material, params) as (checkpoints, out),
        checkpoints.start_run(f"dcgan-{label}", manifest, "dcgan", "quality") as run,
    ):
        out.metrics["cutouts"] = len(cutouts)
        sample_grid([sprite.pixels for sprite in cutouts]).save(out.plots / "real.png")
        real, gan = RealCutouts(cutouts), Dcgan(settings, params.seed)
        train = partial(gan.train, real.canvases(settings.size_px))
        train_gan(train, settings.iterations, lambda: gan.draw(SHOWN, params.seed), checkpoints.open(name), run, out)
        save_weights(gan.sampler, out.files / GENERATOR_FILE)
        samples = generate(gan, real, load_colour_table(CUTOUTS), params.seed)
        record_samples(name, screen(samples, real, settings.samples, MIN_GENERATED_OVERLAP), real, {}, params, run, out)
