"""Commands that run a detector, or judge one."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ..progress import say, track

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
ModelUri = Annotated[str | None, Option(help="An MLflow model URI or folder. Default: the workspace's champion.")]
SkipUnreadable = Annotated[bool, Option("--skip-unreadable", help="Go on without files that cannot be read.")]


def predict(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Scans, or folders of them.")],
    model: ModelUri = None,
    threshold: Annotated[float | None, Option(min=0.01, max=1, help="Default: the model's own.")] = None,
    as_json: AsJson = False,
    draw: Annotated[Path | None, Option(metavar="DIR", help="Save each scan with its boxes here.")] = None,
) -> None:
    """Look for threats in scans. Exits with 1 if a scan could not be read."""
    from ..scans.detections import Detections
    from ..scans.pixels.decoding import UnreadableImage, decode_image, read_image_bytes
    from ..scans.pixels.drawing import save_drawing
    from ..tasks.loading import load_logged
    from .prediction_files import find_scans, plan_drawings

    files, skipped = find_scans(paths)
    drawings = plan_drawings(draw, paths, files) if draw else {}
    detector, unreadable = load_logged(model), 0
    for file in skipped:
        say(f"Skipped {file}: it is not an image.")
    for file in track(files, "Predicting", len(files)):
        try:
            data = read_image_bytes(file)
            prediction = detector.predict(data, threshold)
            if draw:
                save_drawing(drawings[file], decode_image(data), Detections.from_prediction(prediction))
        except UnreadableImage as error:
            say(f"Error: {file}: {error}")
            unreadable += 1
            continue
        print(json.dumps({"path": str(file), **prediction}) if as_json else _describe(file, prediction), flush=True)
    if unreadable:
        say(f"{unreadable} of {len(files)} files could not be read, and have no result.")
        raise Exit(1)


def _describe(file: Path, prediction: dict[str, Any]) -> str:
    lines = [f"{file}: {'ALARM' if prediction['alarm'] else 'no alarm'} (score {prediction['score']:.3f})"]
    lines += [f"  cannot clear: {each['reason']} at {each['box']}" for each in prediction.get("regions", [])]
    lines += [f"  {threat['label']} {threat['score']:.3f} at {threat['box']}" for threat in prediction["threats"]]
    return "\n".join(lines)


def score(
    data: Annotated[Path, Argument(help="A folder of labelled scans.")],
    detections: Annotated[Path, Argument(help="CSV with path,label,score,x1,y1,x2,y2; paths relative to DATA.")],
    threshold: Annotated[float, Option(min=0, max=1, help="For the rates, false boxes and localisation.")] = 0.5,
    as_json: AsJson = False,
    skip_unreadable: SkipUnreadable = False,
) -> None:
    """Measure any detector's detections against labelled scans."""
    from ..evaluation.scoring import score_detections, scores_as_json
    from ..evaluation.statistics.bootstrap import resample
    from ..evaluation.summaries import describe_measures

    measures = score_detections(data, detections, threshold, skip_unreadable)
    if as_json:
        print(json.dumps(scores_as_json(measures, resample(measures).estimates())))
    else:
        print(describe_measures(measures))


def evaluate(
    data: Annotated[Path, Argument(metavar="DIR", help="A folder of labelled scans.")],
    out: Annotated[Path, Option(help="The folder for report.html, results.json and detections.csv.")],
    model: ModelUri = None,
    as_json: AsJson = False,
    skip_unreadable: SkipUnreadable = False,
) -> None:
    """Measure a model on other labelled scans. Bags that it has seen are left out."""
    from ..evaluation.summaries import describe_measures
    from ..tasks.acceptance import REPORT, evaluate_folder
    from ..workspace.finding import refuse_writing_into_data

    refuse_writing_into_data(out, data)
    acceptance = evaluate_folder(data, out, model, skip_unreadable)
    print(json.dumps(acceptance.as_json()) if as_json else describe_measures(acceptance.measures))
    say(f"Left out, since the model has seen their bags: {len(acceptance.seen):,} scan(s).")
    say(f"The report is {out / REPORT}")
