"""Project threats into training bags. What is heavy is imported only if there are scans to make."""

from ..params.sections import Params
from ..progress import say, warn
from ..scans.manifest import empty_manifest
from ..synthesis.compose.columns import SYNTHETIC_BOX_COLUMNS, SYNTHETIC_SCAN_COLUMNS, projected
from ..workspace.manifests import training_manifest
from ..workspace.notices import save_notice
from ..workspace.outputs import Outputs, split_is_simulated, stage_outputs

SHOWN = 12


def run(params: Params) -> None:
    with stage_outputs("synthesize", simulated := split_is_simulated()) as out:
        if params.synthesis.scans:
            _synthesize(params, out)
        else:
            empty_manifest(out.files, SYNTHETIC_SCAN_COLUMNS, SYNTHETIC_BOX_COLUMNS, simulated).save(out.files)
            save_notice("No synthetic scans: synthesis.scans is 0.", out.plots / "skipped.png")
            out.metrics = {"scans": 0, "threats": {}, "harmless_objects": 0}
            say("No synthetic scans: synthesis.scans is 0.")


def _synthesize(params: Params, out: Outputs) -> None:
    from ..scans.pixels.drawing import grid, with_boxes
    from ..synthesis.compose.image_synthesis import synthesize
    from ..tracking.runs import start_run
    from ..workspace.materials import gather_materials

    manifest, settings = training_manifest(params), params.synthesis
    materials = gather_materials(manifest, params.classes.keep)
    with start_run("synthesize", params, manifest, "synthesis") as run:
        synthetic = synthesize(materials, settings, params.seed, out.files)
        synthetic.save(out.files)
        grid([with_boxes(synthetic, path, 360) for path in synthetic.scans.path[:SHOWN]], 4, 360).save(
            out.plots / "scans.png"
        )
        made, threats = len(synthetic.scans), projected(synthetic.boxes).source.value_counts().to_dict()
        harmless = sum(map(len, synthetic.scans.harmless_from))
        out.metrics = {"scans": made, "threats": threats, "harmless_objects": harmless}
        run.log_metrics(out.metrics)
        run.log_folder(out.plots)

    contents = "".join(f"{count:,} {source} threats, " for source, count in threats.items())
    say(f"{made:,} synthetic scans: {contents}{harmless:,} harmless objects.")
    if kept := len(synthetic.boxes) - sum(threats.values()):
        say(f"For want of benign bags, threat scans are backgrounds. They keep their {kept:,} labelled threats.")
    wanted, available = [source for source, weight in settings.sources.items() if weight], set(materials.threats.source)
    if empty := [source for source in wanted if source not in available]:
        warn(f"there are no {' and no '.join(empty)} threats to project.")
    if available & set(wanted) and made < settings.scans:
        warn(f"{settings.scans - made:,} scans were not made: their threats fitted in none of the bags tried.")
