"""What the two GAN stages share: logging the training, and judging the samples."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from PIL import Image
from safetensors.torch import save_file
from torch import nn

from ..checkpoints import Stateful
from ..params import Params
from ..progress import say, warn
from ..report.pictures import grid
from ..synthesis.canvas import to_canvas
from ..synthesis.likeness import thumbnails
from ..synthesis.quality.comparison import compare
from ..synthesis.quality.copying import find_nearest
from ..synthesis.quality.features import WEIGHTS_FILE, FeatureNetwork
from ..synthesis.screening import Reference, Screened
from ..synthesis.sprites import save_sprites
from ..tracking.runs import LossCurve, Run
from ..workspace.layout import CUTOUTS, OUTPUTS
from .outputs import Outputs
from .resuming import Kept, identify, keeping

FEATURES = OUTPUTS / "feature_network"
GRIDS = 4
SHOWN = 32


def show(pictures: list[np.ndarray]) -> Image.Image:
    return grid(pictures[:SHOWN], 8, 120)


def skip(name: str, reason: str, out: Outputs) -> None:
    say(f"No {name}: {reason}.")
    save_sprites(out.files, [])
    out.metrics |= {"trained": False, "samples": 0}


@dataclass(frozen=True)
class GanTraining:
    parts: dict[str, Stateful]
    length: int
    steps: Callable[[int], Iterator[dict[str, float]]]


def keeping_gan(kind: str, label: str, params: Params) -> AbstractContextManager[Kept]:
    return keeping(f"{kind}-{label}", identify(params, [kind, "quality"], [CUTOUTS, OUTPUTS / "split"]), params)


def train_gan(
    name: str, training: GanTraining, draw: Callable[[], np.ndarray], kept: Kept, run: Run, out: Outputs
) -> None:
    """`draw` gives canvases from inputs that stay the same, so that its grids show the progress."""
    curve = LossCurve(run, training.length)
    grid_steps = {-(-training.length * number // GRIDS) for number in range(1, GRIDS + 1)}
    for step in kept.steps(name, training, curve):
        if step in grid_steps:
            run.log_image(show(list(draw())), f"fixed-inputs/{step:06}.png")
    curve.save(out.plots / "loss.csv")


def save_generator(generator: nn.Module, out: Outputs) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in generator.state_dict().items()}
    save_file(weights, out.files / "generator.safetensors")


def record_samples(
    name: str,
    screened: Screened,
    reference: Reference,
    baselines: dict[str, list[np.ndarray]],
    params: Params,
    run: Run,
    out: Outputs,
) -> None:
    """Keep the samples, and measure them and the `baselines` against the real cut-outs."""
    pictures = [sprite.pixels for sprite in screened.sprites]
    save_sprites(out.files, screened.sprites)
    show(pictures).save(out.plots / "samples.png")
    out.metrics |= {"trained": True, "rejected": dict(screened.rejected)}
    if pictures:
        out.metrics |= _copying(pictures, reference, out) | _distances(pictures, baselines, reference, params, run)
    out.metrics["samples"] = len(pictures)
    run.log_metrics(out.metrics)
    run.log_folder(out.plots)

    rejected = "".join(f", {count:,} {reason}" for reason, count in screened.rejected.most_common())
    measured = "; FID {fid:.1f} (real: {fid_floor:.1f}), KID {kid:.3f}" if "fid" in out.metrics else ""
    say(f"{name}: {len(pictures):,} samples kept{rejected}{measured.format_map(out.metrics)}.")
    if not pictures:
        warn(f"the {name} gave no usable sample, so the other sources stand in. Train it longer.")


def _copying(pictures: list[np.ndarray], reference: Reference, out: Outputs) -> dict[str, float]:
    copying = find_nearest(thumbnails(pictures, reference.stretch), reference.thumbnails)
    # Each sample beside its nearest cut-out, from the nearest pair to the farthest.
    ranks = np.unique(np.linspace(0, len(pictures) - 1, SHOWN // 2).round().astype(int))
    pairs = [(pictures[n], reference.sprites[copying.nearest[n]].pixels) for n in np.argsort(copying.distance)[ranks]]
    show([picture for pair in pairs for picture in pair]).save(out.plots / "nearest-cutouts.png")
    return {"nearest_distance": float(np.median(copying.distance)), "nearest_distance_real": copying.real_distance}


def _distances(
    pictures: list[np.ndarray], baselines: dict[str, list[np.ndarray]], reference: Reference, params: Params, run: Run
) -> dict[str, Any]:
    if not (FEATURES / WEIGHTS_FILE).exists():
        return {}
    network, settings = FeatureNetwork(params.quality, FEATURES), params.quality
    run.log_params({"feature_network": network.name})

    def describe(sprites: list[np.ndarray]) -> np.ndarray:
        return network.describe([to_canvas(sprite, settings.size_px) for sprite in sprites[: settings.samples]])

    real = describe([sprite.pixels for sprite in reference.sprites])

    def measure(sprites: list[np.ndarray]) -> dict[str, Any]:
        quality = compare(describe(sprites), real, params.seed)
        return asdict(quality) if quality else {}

    return {"feature_network": network.name, **measure(pictures), **{k: measure(v) for k, v in baselines.items()}}
