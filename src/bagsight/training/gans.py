"""What the stages of both GANs share."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from safetensors.torch import load_file
from torch import nn

from ..checkpoints import Checkpoint
from ..files import read_json
from ..losses import Steps
from ..params.sections import Params
from ..sources import SHARED_GAN
from ..synthesis.sprites import Sprite
from ..tracking.loss_curve import LossCurve
from ..tracking.runs import Run
from ..workspace.generators import MATERIAL_FILE, Material
from ..workspace.layout import CUTOUTS, SPLIT
from ..workspace.notices import save_notice
from ..workspace.outputs import Outputs, split_is_simulated, stage_outputs
from ..workspace.shared_gans import shared_folder
from .gan_samples import sample_grid
from .resuming import StageCheckpoints, identify, stage_checkpoints

GRIDS = 4
GENERATOR_FILE = "generator.safetensors"


def gan_material(
    kind: str, params: Params, cutouts: list[Sprite], photos: Iterable[str] = (), classes: Sequence[str] = ()
) -> Material:
    """`classes` are those that a shared GAN serves."""
    sources = {"cutouts": [str(each.from_scan) for each in cutouts], "photos": list(photos)}
    return Material(" ".join([params.model_dump_json(include={kind, "quality"}), *classes]), sources)


def keep_gan(stage: str, name: str, material: Material) -> bool:
    """Whether the starting model's GAN will still do. If so, what it left is the stage's output."""
    if kept := material.kept_in(stage, name):
        with stage_outputs(stage, split_is_simulated()) as out:
            shutil.copytree(kept, out.files, dirs_exist_ok=True)
            save_notice(f"The {name} is kept from an earlier run.", out.plots / "kept.png")
            out.metrics = read_json(kept / MATERIAL_FILE)["metrics"]
    return bool(kept)


@contextmanager
def gan_stage(stage: str, material: Material, params: Params) -> Iterator[tuple[StageCheckpoints, Outputs]]:
    """`stage` is its folder in outputs/."""
    module, item = stage.split("/", 1)
    identity = identify(module, params, [item if module == SHARED_GAN else module, "quality"], [CUTOUTS, SPLIT])
    with (
        stage_checkpoints(f"{module}-{item}", identity, params) as checkpoints,
        stage_outputs(stage, split_is_simulated()) as out,
    ):
        yield checkpoints, out
        if out.metrics.get("samples") != 0:
            material.save(out.files, metrics=out.metrics)


def load_shared(kind: str, generator: nn.Module) -> None:
    generator.load_state_dict(load_file(shared_folder(kind) / GENERATOR_FILE))


def train_gan(
    train: Callable[[Checkpoint], Steps],
    length: int,
    draw: Callable[[], np.ndarray],
    checkpoint: Checkpoint,
    run: Run,
    out: Outputs,
) -> None:
    """`draw` gives canvases from inputs that stay the same, so that its grids show the progress."""
    curve = checkpoint.keep("curve", LossCurve(run, length))
    grid_steps = {-(-length * number // GRIDS) for number in range(1, GRIDS + 1)}
    for step, losses in train(checkpoint):
        curve.add(step, losses)
        if step in grid_steps:
            run.log_image(sample_grid(list(draw())), f"fixed-inputs/{step:06}.png")
    curve.save(out.plots / "loss.csv")
