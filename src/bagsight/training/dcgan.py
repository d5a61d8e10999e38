"""Train a DCGAN on cut-outs, and draw one class's sprites from it."""

from functools import partial

from ..checkpoints import Checkpoint
from ..params.sections import Params
from ..synthesis.generators.dcgan import Dcgan
from ..synthesis.generators.generation import MIN_GENERATED_OVERLAP, generate
from ..synthesis.generators.screening import RealCutouts, screen
from ..synthesis.physics.colour_table import load_colour_table
from ..synthesis.sprites import Sprite
from ..tracking.runs import Run
from ..weights import save_weights
from ..workspace.layout import CUTOUTS
from ..workspace.manifests import stage_manifest
from ..workspace.outputs import Outputs
from ..workspace.shared_gans import served_classes
from .gan_samples import SHOWN, record_samples, sample_grid
from .gans import GENERATOR_FILE, gan_material, gan_stage, keep_gan, load_shared, train_gan


def run_dcgan(name: str, label: str, cutouts: list[Sprite], params: Params) -> None:
    manifest, settings, stage = stage_manifest("split", params), params.dcgan, f"dcgan/{label}"
    if keep_gan(stage, name, material := gan_material("dcgan", params, cutouts)):
        return
    with (
        gan_stage(stage, material, params) as (checkpoints, out),
        checkpoints.start_run(f"dcgan-{label}", manifest, "dcgan", "quality") as run,
    ):
        out.metrics["cutouts"] = len(cutouts)
        sample_grid([sprite.pixels for sprite in cutouts]).save(out.plots / "real.png")
        real, served = RealCutouts(cutouts), served_classes("dcgan")
        if label in served:
            gan, number = Dcgan(settings, params.seed, len(served)), served.index(label)
            load_shared("dcgan", gan.sampler)
        else:
            gan, number = train_dcgan([real], params, checkpoints.open(name), run, out), 0
        samples = generate(gan, number, real, load_colour_table(CUTOUTS), params.seed)
        record_samples(name, screen(samples, real, settings.samples, MIN_GENERATED_OVERLAP), real, {}, params, run, out)


def train_dcgan(classes: list[RealCutouts], params: Params, checkpoint: Checkpoint, run: Run, out: Outputs) -> Dcgan:
    gan = Dcgan(params.dcgan, params.seed, len(classes))
    train = partial(gan.train, [each.canvases(params.dcgan.size_px) for each in classes])
    train_gan(train, params.dcgan.iterations, lambda: gan.draw(SHOWN, params.seed), checkpoint, run, out)
    save_weights(gan.sampler, out.files / GENERATOR_FILE)
    return gan
