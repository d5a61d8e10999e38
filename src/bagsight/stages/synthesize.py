"""Project threats into benign training bags."""

import pandas as pd

from ..params import Params
from ..progress import say, warn
from ..report.charts import distribution_chart
from ..report.pictures import grid, with_boxes
from ..synthesis.colour_table import load_colour_table
from ..synthesis.image_synthesis import Materials, synthesize
from ..synthesis.sprites import HARMLESS, load_index
from ..tracking.runs import start_run
from ..workspace.layout import CUTOUTS, OUTPUTS
from .outputs import marked, stage_manifest, stage_outputs

SHOWN = 12


def run(params: Params) -> None:
    manifest = stage_manifest("split", params)
    materials = gather_materials(params)
    train = materials.train
    with (
        stage_outputs("synthesize", train.simulated) as out,
        start_run("synthesize", params, manifest, "synthesis") as run,
    ):
        synthetic = synthesize(materials, params.synthesis, params.seed, out.files)
        synthetic.save(out.files)
        made, threats = len(synthetic.scans), synthetic.boxes.source.value_counts().to_dict()
        if made:
            shown = [with_boxes(synthetic, path, 360) for path in synthetic.scans.path[:SHOWN]]
            grid(shown, 4, 360).save(out.plots / "scans.png")
        chart = distribution_chart({"training": train.boxes, "synthetic": synthetic.boxes}, marked("Synthesis", train))
        chart.save(out.plots / "distributions.png")
        harmless = sum(map(len, synthetic.scans.harmless_from))
        out.metrics = {"scans": made, "threats": threats, "harmless_objects": harmless}
        run.log_metrics(out.metrics)
        run.log_folder(out.plots)

    contents = "".join(f"{count:,} {source} threats, " for source, count in threats.items())
    say(f"{made:,} synthetic scans: {contents}{harmless:,} harmless objects.")
    wanted = [source for source, weight in params.synthesis.sources.items() if weight]
    stocked = set(materials.threats.source)
    if params.synthesis.scans and (empty := [source for source in wanted if source not in stocked]):
        warn(f"there are no {' and no '.join(empty)} threats to project.")
    if stocked & set(wanted) and made < params.synthesis.scans:
        warn(f"{params.synthesis.scans - made:,} scans were not made: their threats fitted in none of the bags tried.")


def gather_materials(params: Params) -> Materials:
    folders = [CUTOUTS, *(OUTPUTS / gan / label for gan in ("dcgan", "cyclegan") for label in params.classes.keep)]
    threats = pd.concat(map(load_index, folders), ignore_index=True)
    train = stage_manifest("split", params).of_split("train")
    return Materials(train, threats, load_index(CUTOUTS / HARMLESS), load_colour_table(CUTOUTS))
