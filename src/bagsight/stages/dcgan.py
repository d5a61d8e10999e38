"""Train one class's DCGAN on its cut-outs, and draw sprites from it."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.torch import save_file

from ..params import Params
from ..progress import say, track, warn
from ..report.pictures import grid
from ..scans.decoding import read_image
from ..synthesis.canvas import class_stretch, to_canvas
from ..synthesis.dcgan import Dcgan
from ..synthesis.generation import generate_sprites
from ..synthesis.sprites import load_index, save_index, save_png
from ..tracking.runs import LossCurve, Run, start_run
from ..workspace.layout import OUTPUTS
from .outputs import Outputs, stage_manifest, stage_outputs

GRIDS = 4
SHOWN = 32


def run(params: Params, label: str) -> None:
    manifest = stage_manifest("split", params)
    cutouts = load_index(OUTPUTS / "cutouts")
    cutouts = cutouts[cutouts.label == label]
    with stage_outputs(f"dcgan/{label}", manifest.simulated) as out:
        # To compare the samples with.
        grid([read_image(Path(file)) for file in cutouts.file[:SHOWN]], 8, 120).save(out.plots / "real.png")
        rows = []
        if "generated" not in params.synthesis.sources:
            say(f"No DCGAN for {label}: synthesis.sources does not have `generated`.")
        elif len(cutouts) < params.dcgan.min_cutouts:
            say(f"No DCGAN for {label}: it has {len(cutouts)} cut-outs, and needs {params.dcgan.min_cutouts}.")
        else:
            with start_run(f"dcgan-{label}", params, manifest, "dcgan") as run:
                rows = _train_and_draw(params, label, cutouts, out, run)
                run.log_metrics({"cutouts": len(cutouts), "samples": len(rows)})
            if len(rows) < params.dcgan.samples:
                warn(f"only {len(rows)} of the DCGAN's samples of {label} are whole objects. Raise dcgan.iterations.")
        save_index(out.files, rows)
        out.metrics = {"cutouts": len(cutouts), "samples": len(rows)}


def _train_and_draw(
    params: Params, label: str, cutouts: pd.DataFrame, out: Outputs, run: Run
) -> list[dict[str, object]]:
    sprites = [read_image(Path(file)) for file in cutouts.file]
    stretch, iterations = class_stretch(sprites), params.dcgan.iterations
    canvases = np.stack([to_canvas(sprite, params.dcgan.size_px, stretch) for sprite in sprites])
    gan, curve = Dcgan(params.dcgan, params.seed), LossCurve(run, iterations)
    grid_steps = {-(-iterations * number // GRIDS) for number in range(1, GRIDS + 1)}
    for step, losses in enumerate(track(gan.train(canvases), f"DCGAN {label}", iterations), start=1):
        curve.add(step, losses)
        if step in grid_steps:
            run.log_image(grid(list(gan.draw(SHOWN, params.seed)), 8, 120), f"fixed-latents/{step:06}.png")
    curve.save(out.plots / "loss.csv")
    weights = {name: tensor.cpu().contiguous() for name, tensor in gan.sampler.state_dict().items()}
    save_file(weights, out.files / "generator.safetensors")

    drawn = generate_sprites(gan, canvases, cutouts.length_px.to_numpy(), stretch, params.seed)
    rows: list[dict[str, object]] = []
    for number, sprite in enumerate(itertools.islice(drawn, params.dcgan.samples)):
        save_png(out.files / f"samples/{number:05}.png", sprite)
        rows.append(
            {"file": f"samples/{number:05}.png", "label": label, "source": "generated", "length_px": sprite.shape[1]}
        )
    grid([read_image(out.files / str(row["file"])) for row in rows[:SHOWN]], 8, 120).save(out.plots / "samples.png")
    run.log_folder(out.plots)
    return rows
