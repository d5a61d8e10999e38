"""Keep a GAN's samples, and measure them against the real cut-outs."""

from dataclasses import asdict
from typing import Any

import numpy as np
from PIL import Image

from ..params.sections import Params
from ..progress import say, warn
from ..scans.pixels.drawing import grid
from ..sources import REAL
from ..synthesis.canvas import to_canvas
from ..synthesis.generators.screening import RealCutouts, Screened
from ..synthesis.quality.comparison import compare
from ..synthesis.quality.copying import find_nearest
from ..synthesis.quality.features import WEIGHTS_FILE, FeatureNetwork
from ..synthesis.sprites import save_sprites
from ..synthesis.thumbnails import thumbnails
from ..tracking.runs import Run
from ..workspace.layout import FEATURE_NETWORK
from ..workspace.outputs import Outputs

SHOWN = 32


def sample_grid(pictures: list[np.ndarray]) -> Image.Image:
    return grid(pictures[:SHOWN], 8, 120)


def record_samples(
    name: str,
    screened: Screened,
    reference: RealCutouts,
    baselines: dict[str, list[np.ndarray]],
    params: Params,
    run: Run,
    out: Outputs,
) -> None:
    """Keep the samples, and measure them and the `baselines` against the real cut-outs."""
    pictures = [sprite.pixels for sprite in screened.sprites]
    save_sprites(out.files, screened.sprites)
    sample_grid(pictures).save(out.plots / "samples.png")
    out.metrics |= {"trained": True, "rejected": dict(screened.rejected)}
    if pictures and all(each.source == REAL for each in reference.sprites):
        out.metrics |= _copying(pictures, reference, out) | _distances(pictures, baselines, reference, params, run)
    out.metrics["samples"] = len(pictures)
    run.log_metrics(out.metrics)
    run.log_folder(out.plots)

    rejected = "".join(f", {count:,} {reason}" for reason, count in screened.rejected.most_common())
    measured = "; FID {fid:.1f} (real: {fid_floor:.1f}), KID {kid:.3f}" if "fid" in out.metrics else ""
    say(f"{name}: {len(pictures):,} samples kept{rejected}{measured.format_map(out.metrics)}.")
    if not pictures:
        warn(f"the {name} gave no usable sample, so the other sources stand in. Train it longer.")


def _copying(pictures: list[np.ndarray], reference: RealCutouts, out: Outputs) -> dict[str, float]:
    copying = find_nearest(thumbnails(pictures, reference.stretch), reference.thumbnails)
    # Each sample beside its nearest cut-out, from the nearest pair to the farthest.
    ranks = np.unique(np.linspace(0, len(pictures) - 1, SHOWN // 2).round().astype(int))
    pairs = [(pictures[n], reference.sprites[copying.nearest[n]].pixels) for n in np.argsort(copying.distance)[ranks]]
    sample_grid([picture for pair in pairs for picture in pair]).save(out.plots / "nearest-cutouts.png")
    return {"nearest_distance": float(np.median(copying.distance)), "nearest_distance_real": copying.real_distance}


def _distances(
    pictures: list[np.ndarray], baselines: dict[str, list[np.ndarray]], reference: RealCutouts, params: Params, run: Run
) -> dict[str, Any]:
    if not (FEATURE_NETWORK / WEIGHTS_FILE).exists():
        return {}
    network, settings = FeatureNetwork(params.quality, FEATURE_NETWORK), params.quality
    run.log_params({"feature_network": network.name})

    def describe(sprites: list[np.ndarray]) -> np.ndarray:
        return network.describe([to_canvas(sprite, settings.size_px) for sprite in sprites[: settings.samples]])

    real = describe([sprite.pixels for sprite in reference.sprites])

    def measure(sprites: list[np.ndarray]) -> dict[str, Any]:
        quality = compare(describe(sprites), real, params.seed)
        return asdict(quality) if quality else {}

    return {"feature_network": network.name, **measure(pictures), **{k: measure(v) for k, v in baselines.items()}}
