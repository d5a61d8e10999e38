"""Read the data folder, or simulate the demo's, into the manifest."""

from dataclasses import replace
from pathlib import Path

from ..errors import BagsightError, bullets
from ..files import write_csv
from ..params.sections import Params
from ..progress import say, warn
from ..scans.classes import apply_classes
from ..scans.folder import is_image, list_files
from ..scans.manifest import BENIGN, THREAT, UNLABELLED, Manifest
from ..scans.pixels.scanners import scanner_problems
from ..scans.reading import no_scans_error, problem_table, read_folder, refuse_unreadable
from ..simulation.recipe import read_recipe, simulate
from ..workspace.layout import CACHE, DATA, OUTPUTS, RECIPE_FILE, model_label_records
from ..workspace.manifests import marked
from ..workspace.outputs import SIMULATED, stage_outputs


def run(params: Params) -> None:
    root = params.data.root
    simulated = (root / RECIPE_FILE).exists()
    with stage_outputs("ingest", simulated) as out:
        if simulated:
            _refuse_real_scans(root)
            simulate(read_recipe(root / RECIPE_FILE), out.files / SIMULATED)
            root = out.files / SIMULATED
        labels = set(params.classes.labels)
        in_batches, records = root.resolve() == DATA.resolve(), model_label_records(Path())
        data_set = read_folder(root, CACHE, in_batches, params.data.sixray_subset, labels, records)
        if params.data.unreadable == "stop":
            way_out = "Mend or remove them, or set data.unreadable to `skip` in params.yaml to go on without them."
            refuse_unreadable(root, data_set.problems, way_out)
        manifest = apply_classes(data_set.manifest, params.classes, params.data.unlabelled == "benign")
        manifest = replace(manifest, simulated=simulated)
        _require_training_data(manifest)

        problems = data_set.problems + scanner_problems(manifest)
        manifest.save(out.files)
        write_csv(out.files / "problems.csv", problem_table(problems))
        problem_table(problems).to_parquet(out.files / "problems.parquet", index=False)
        counts = manifest.status_counts()
        out.metrics = {
            "scans": counts,
            "boxes": manifest.boxes.label.value_counts().to_dict(),
            "problems": len(problems),
        }

    summary = f"{counts[THREAT]:,} threat scans and {counts[BENIGN]:,} benign scans"
    say(f"{marked(summary, manifest)}; {data_set.decoded:,} files were new.")
    if counts[UNLABELLED]:
        warn(f"{counts[UNLABELLED]:,} scans are left out: they are unlabelled, or hold ignored classes alone.")
    if unused := sorted(set(data_set.manifest.photos.label) - labels):
        warn(f"the photos of {', '.join(unused)} are not used. To learn a class from photos, add it to classes.keep.")
    if not counts[BENIGN]:
        warn(_without_benign_scans(manifest))
    if listed := [f"{problem.path}: {problem.problem}" for problem in problems]:
        warn(f"{OUTPUTS}/ingest/problems.csv lists {len(problems):,} problems:\n{bullets(listed, most=5)}")


def _refuse_real_scans(root: Path) -> None:
    if scan := next(filter(is_image, list_files(root)), None):
        raise BagsightError(
            f"{root} holds both the demo's recipe and scans, such as {scan}, and the two never mix.\n"
            "Move the scans out, and bring them back with `bagsight data add PATH`."
        )


def _require_training_data(manifest: Manifest) -> None:
    if manifest.scans.empty:
        raise no_scans_error(manifest.root)
    if manifest.has_boxes:
        return
    named = set(manifest.scans.labels.explode().dropna())
    lacking = [f"photos in Camera/{label}/" for label in sorted(named - set(manifest.photos.label))]
    lacking += ["a folder of scans for each class"] * (not named) + ["benign scans"] * manifest.benign().scans.empty
    if lacking:
        raise BagsightError(
            f"No scan in {manifest.root} has a box of a kept class, and a detector learns from boxes.\n"
            "Draw them, with CVAT for instance, and save them as Pascal VOC, COCO or YOLO.\n"
            f"To have them found by a model, add {', and '.join(lacking)}. `bagsight inspect` works as it is."
        )


def _without_benign_scans(manifest: Manifest) -> str:
    lines = [
        f"{manifest.root} has no benign scans, and a false-alarm rate needs them. The run goes on with the threat "
        "scans' threat-free parts, and reports stray alarms and false boxes per scan.",
        "A scan is benign in a folder named benign/, with an empty YOLO file, or with a SIXray name like N0000001.",
    ]
    if unlabelled := int(manifest.scans.may_be_benign.sum()):
        lines.append(f"{unlabelled:,} scans have no label: if all are benign, set data.unlabelled to `benign`.")
    return "\n".join(lines)
