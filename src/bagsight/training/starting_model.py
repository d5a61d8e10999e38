"""Whether training can go on from the champion, and for how long."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ..detector.data.scale import fit_to_scanner
from ..detector.model_hashes import weights_hash
from ..detector.spec import SPEC_FILE, WEIGHTS_FILE, read_spec
from ..files import scratch_folder
from ..params.sections import Params
from ..scans.manifest import Manifest
from ..scans.seen import SEEN_FILE, held_out_bags_seen, unlearnt
from ..tracking.registry.versions import CHAMPION, Version, find_version, list_versions
from ..tracking.runs import Run
from ..tracking.serving.logged_model import DownloadedModel
from ..tracking.store.connection import connect
from ..tracking.store.location import model_name, real_workspace
from ..workspace.generators import GENERATORS
from ..workspace.layout import LOCAL
from ..workspace.warm_start import TrainingRecord, WarmStart, read_training_record, recipe_of

# Training zooms scans by more than this, so such a model still knows the threats.
MOST_RESCALING = 1.25


class ColdStart(Exception):
    """With the reason."""


@dataclass(frozen=True)
class _Start:
    version: Version
    model: DownloadedModel
    record: TrainingRecord


def fetch_start(manifest: Manifest, params: Params, out: Path) -> tuple[WarmStart, str]:
    """The plan, and a sentence on it. The model and its generators are put into `out`."""
    connect(real_workspace())
    with scratch_folder(LOCAL / "start") as scratch:
        start = _find_start(manifest, scratch)
        _require_fit(start, manifest, params)
        for name in (WEIGHTS_FILE, SPEC_FILE, SEEN_FILE):
            shutil.copyfile(start.model.files / name, out / name)
    if start.version.run_id and (run := Run(start.version.run_id)).has_artifact(GENERATORS):
        run.download(GENERATORS, out)

    train, settings = manifest.of_split("train"), params.warm_start
    new = unlearnt(train.where(train.scans.boxed), start.model.seen)
    new_classes = [label for label in params.classes.keep if label not in start.model.classes]
    share = max(settings.steps_share, settings.new_class_share * bool(new_classes), round(float(new.mean()), 2))
    plan = WarmStart(weights_hash(out), share, settings.rate_share, start.record.mix, start.record.pretrained)
    news = f"{new.sum():,} of {len(new):,} training scans are new to it or have other boxes"
    news += f", and it has no class for {', '.join(new_classes)}" if new_classes else ""
    return plan, f"Training goes on from version {start.version.number}, for {share:.0%} of its steps: {news}."


def _find_start(manifest: Manifest, scratch: Path) -> _Start:
    name = model_name(manifest.simulated)
    if not (champion := find_version(name, CHAMPION)):
        raise ColdStart("there is no champion yet")
    start = _download(champion, scratch / "champion")
    if start.record.data_hash != manifest.data_hash():
        return start
    # The same scans must give the same training, also after its model has been promoted.
    earlier = [version for version in list_versions(name) if version.weights == start.record.started_from]
    if not earlier:
        raise ColdStart("the champion has learnt these very scans, and there is no model that it started from")
    return _download(earlier[0], scratch / "earlier")


def _download(version: Version, folder: Path) -> _Start:
    model = DownloadedModel(version.uri, folder)
    if not (record := read_training_record(model.files)):
        raise ColdStart(f"version {version.number} is from an earlier bagsight")
    return _Start(version, model, record)


def _require_fit(start: _Start, manifest: Manifest, params: Params) -> None:
    number, seen = start.version.number, start.model.seen
    if changed := [key for key, value in recipe_of(params).items() if start.record.recipe.get(key) != value]:
        raise ColdStart(f"the recipe has changed since version {number}, in {', '.join(changed)}")
    if leaked := [bag for each in ("val", "test") for bag in held_out_bags_seen(manifest.of_split(each), each, seen)]:
        raise ColdStart(f"version {number} has seen {len(leaked):,} of the bags that are now held out")
    before, now = read_spec(start.model.files).scale, fit_to_scanner(manifest.of_split("train"), params.detector).scale
    if now and max(now / before, before / now) > MOST_RESCALING:
        raise ColdStart(f"the threats now need a scale of {now:g}, and version {number} has {before:g}")
