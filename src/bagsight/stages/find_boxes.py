"""Give boxes to the training scans of data that has none. What is heavy is imported only then."""

from ..errors import BagsightError
from ..params.sections import Params
from ..progress import say
from ..scans.manifest import THREAT, Manifest
from ..workspace.layout import FOUND_BOXES
from ..workspace.manifests import stage_manifest
from ..workspace.notices import save_notice
from ..workspace.outputs import stage_outputs

SHOWN = 24


def run(params: Params) -> None:
    manifest = stage_manifest("split", params)
    if not manifest.has_boxes:
        return _find_boxes(manifest, params)
    with stage_outputs("find_boxes", manifest.simulated) as out:
        manifest.boxes.head(0).to_parquet(out.files / FOUND_BOXES.name, index=False)
        out.metrics = {"scans": 0, "boxes": {}}
        return save_notice("No boxes were looked for: the data has its own.", out.plots / "skipped.png")


def _find_boxes(manifest: Manifest, params: Params) -> None:
    from ..detector.sure_boxes import sure_boxes
    from ..scans.pixels.drawing import grid, with_boxes
    from ..training.first_detector import searched_training_scans

    with (
        searched_training_scans(manifest, params) as (searched, detections),
        stage_outputs("find_boxes", manifest.simulated) as out,
    ):
        found = sure_boxes(searched, detections, params.find_boxes.sure_share)
        if found.empty:
            raise BagsightError(
                "A detector that has learnt from the photos is sure of no threat in the class folders. "
                "Raise find_boxes.steps, add photos that are more like your threats, or draw boxes."
            )
        found.to_parquet(out.files / FOUND_BOXES.name, index=False)
        detections.to_parquet(out.files / "detections.parquet", index=False)
        labelled, paths = manifest.with_found_boxes(found), found.path.drop_duplicates()
        shown = paths[:: max(len(paths) // SHOWN, 1)][:SHOWN]
        grid([with_boxes(labelled, path, 300) for path in shown], 6, 300).save(out.plots / "scans.png")
        out.metrics = {"scans": len(paths), "boxes": found.label.value_counts().to_dict()}
    counts = ", ".join(f"{label} {count:,}" for label, count in out.metrics["boxes"].items())
    say(
        f"{len(paths):,} of {(searched.scans.status == THREAT).sum():,} training scans got model-labelled boxes: "
        f"{counts}. Look at plots/find_boxes/scans.png."
    )
