"""`bagsight evaluate`: a model on labelled scans that are not the workspace's."""

from dataclasses import replace
from pathlib import Path

from ..errors import BagsightError
from ..evaluation.acceptance import Acceptance
from ..evaluation.scoring import IF_UNREADABLE, measure_as_labelled
from ..files import write_csv, write_json
from ..params.sections import ClassParams
from ..progress import warn
from ..report.acceptance import write_acceptance_report
from ..scans.classes import apply_classes
from ..scans.manifest import Manifest
from ..scans.seen import bags_seen
from ..scans.standalone import checked_scans, labelled_scans
from ..scans.twins.known import with_known_bags
from ..tracking.serving.logged_model import DownloadedModel
from ..user_folders import renewing
from .loading import downloaded, find_model
from .surroundings import Surroundings, surroundings

REPORT, RESULTS, DETECTIONS = "report.html", "results.json", "detections.csv"


def evaluate_folder(data: Path, out: Path, uri: str | None, skip_unreadable: bool) -> Acceptance:
    with (
        renewing(out, {REPORT, RESULTS, DETECTIONS}) as folder,
        downloaded(uri := find_model(uri)) as model,
        surroundings() as here,
    ):
        data_set = here.read(data, model.classes, None if skip_unreadable else IF_UNREADABLE)
        as_classes, caveats = _with_classes(data_set.manifest, model.classes, here.classes)
        labelled = checked_scans(labelled_scans(replace(data_set, manifest=as_classes)))
        labelled, seen_bags, more = _with_seen_bags(labelled, model, here)
        is_seen = labelled.scans.group.isin(seen_bags)
        if is_seen.all():
            raise BagsightError(f"Each scan in {data} shows a bag that the model has seen, so none can measure it.")

        unseen = labelled.where(~is_seen)
        detections = model.detector.detect_all(unseen, "Predicting")
        measures = measure_as_labelled(unseen, detections, model.threshold)
        acceptance = Acceptance(uri, model.simulated, measures, labelled.scans.path[is_seen].tolist(), caveats + more)
        write_csv(folder / DETECTIONS, detections)
        write_json(folder / RESULTS, acceptance.as_json())
        write_acceptance_report(acceptance, unseen, folder / REPORT)
    for caveat in acceptance.caveats:
        warn(caveat)
    return acceptance


def _with_classes(manifest: Manifest, known: list[str], classes: ClassParams | None) -> tuple[Manifest, list[str]]:
    """The workspace's merges hold. Any other label is a threat, so that none is passed over."""
    classes = classes or ClassParams(keep=known)
    others = sorted(set(manifest.scans.labels.explode().dropna()) - set(classes.labels))
    manifest = apply_classes(manifest, classes.model_copy(update={"keep": [*classes.keep, *others]}), False)
    if not (strangers := sorted(set(manifest.scans.labels.explode().dropna()) - set(known))):
        return manifest, []
    return manifest, [
        f"The model has no class for {', '.join(strangers)}, and these count as threats that it should find. If they "
        "are none, list them in classes.merge, ignore or harmless."
    ]


def _with_seen_bags(
    scans: Manifest, model: DownloadedModel, here: Surroundings
) -> tuple[Manifest, set[str], list[str]]:
    """A model holds hashes alone. Copies and rescans are found by the workspace's own files."""
    known = here.scans and here.scans.where(here.scans.scans.group.isin(bags_seen(here.scans, model.seen)))
    scans, seen_bags = with_known_bags(scans, known, here.cache)
    lacking = len(set(model.seen.pixel_hash) - set(known.scans.pixel_hash if known else []))
    caveat = (
        f"{lacking:,} of the scans that the model has seen are not at hand, so only exact copies of those were left "
        "out. In the model's workspace, turned copies and rescans are found too."
    )
    return scans, seen_bags | bags_seen(scans, model.seen), [caveat] * bool(lacking)
