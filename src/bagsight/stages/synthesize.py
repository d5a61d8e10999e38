"""Project threats into benign training bags."""

import pandas as pd

from ..params import Params
from ..progress import say, warn
from ..report.charts import distribution_chart
from ..report.pictures import grid, with_boxes
from ..synthesis.image_synthesis import synthesize
from ..synthesis.sprites import load_index
from ..tracking.runs import start_run
from ..workspace.layout import OUTPUTS
from .outputs import marked, stage_manifest, stage_outputs

SHOWN = 12


def run(params: Params) -> None:
    manifest = stage_manifest("split", params)
    train = manifest.of_split("train")
    folders = [OUTPUTS / "cutouts", *(OUTPUTS / "dcgan" / label for label in params.classes.keep)]
    sprites = pd.concat(map(load_index, folders), ignore_index=True)
    with (
        stage_outputs("synthesize", train.simulated) as out,
        start_run("synthesize", params, manifest, "synthesis") as run,
    ):
        synthetic = synthesize(train, sprites, params.synthesis, params.seed, out.files)
        synthetic.save(out.files)
        made = len(synthetic.scans)
        if made:
            grid([with_boxes(synthetic, path, 360) for path in synthetic.scans.path[:SHOWN]], 4, 360).save(
                out.plots / "scans.png"
            )
        chart = distribution_chart({"training": train.boxes, "synthetic": synthetic.boxes}, marked("Synthesis", train))
        chart.save(out.plots / "distributions.png")
        out.metrics = {"scans": made, "threats": synthetic.boxes.source.value_counts().to_dict()}
        run.log_metrics(out.metrics)
        run.log_folder(out.plots)

    say(f"{made:,} synthetic scans, with {len(synthetic.boxes):,} threats.")
    if made < params.synthesis.scans:
        cause = "there are no cut-outs" if sprites.empty else "their threats fitted in none of the benign bags tried"
        warn(f"{params.synthesis.scans - made:,} scans were not made: {cause}.")
