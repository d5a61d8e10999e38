"""Train one class's GAN in a run of its own, and keep its samples."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from ..checkpoints import Checkpoint
from ..files import read_json
from ..losses import Steps
from ..params.sections import Params
from ..synthesis.sprites import Sprite
from ..tracking.loss_curve import LossCurve
from ..tracking.runs import Run
from ..workspace.generators import MATERIAL_FILE, Material
from ..workspace.layout import CUTOUTS, SPLIT
from ..workspace.notices import save_notice
from ..workspace.outputs import Outputs, split_is_simulated, stage_outputs
from .gan_samples import sample_grid
from .resuming import StageCheckpoints, identify, stage_checkpoints

GRIDS = 4
GENERATOR_FILE = "generator.safetensors"


def gan_material(kind: str, params: Params, cutouts: list[Sprite], photos: Iterable[str] = ()) -> Material:
    sources = {"cutouts": [str(each.from_scan) for each in cutouts], "photos": list(photos)}
    return Material(params.model_dump_json(include={kind, "quality"}), sources)


def keep_gan(kind: str, label: str, name: str, material: Material) -> bool:
    """Whether the starting model's GAN will still do. If so, its samples are the stage's output."""
    if kept := material.kept_in(f"{kind}/{label}", name):
        with stage_outputs(f"{kind}/{label}", split_is_simulated()) as out:
            shutil.copytree(kept, out.files, dirs_exist_ok=True)
            save_notice(f"The {name} is kept from an earlier run.", out.plots / "kept.png")
            out.metrics = read_json(kept / MATERIAL_FILE)["metrics"]
    return bool(kept)


@contextmanager
def gan_stage(kind: str, label: str, material: Material, params: Params) -> Iterator[tuple[StageCheckpoints, Outputs]]:
    identity = identify(kind, params, [kind, "quality"], [CUTOUTS, SPLIT])
    with (
        stage_checkpoints(f"{kind}-{label}", identity, params) as checkpoints,
        stage_outputs(f"{kind}/{label}", split_is_simulated()) as out,
    ):
        yield checkpoints, out
        if out.metrics["samples"]:
            material.save(out.files, metrics=out.metrics)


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
