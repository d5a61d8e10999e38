"""`bagsight data add`: copy a batch of scans under data/, and version it."""

import filecmp
import itertools
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from ..errors import BagsightError
from ..files import building
from ..params.loading import PARAMS_FILE, load_params
from ..params.sections import Params
from ..progress import say, track, warn
from ..scans.folder import MASK_FOLDER, PHOTO_FOLDER, list_files
from ..scans.reading import no_scans_error, read_folder, refuse_unreadable
from .classes import fill_classes
from .editing import editing_params, set_values
from .git_dvc import dvc, git
from .layout import CACHE, DATA, DATA_POINTER, LOCAL, RECIPE_FILE
from .locking import taking_turns
from .presets import preset_for_this_machine, switch_preset
from .upgrade.lock import LOCK_FILE


def add_batch(workspace: Path, source: Path) -> Path | None:
    """The new batch's folder, or None if the data was there already."""
    with taking_turns(workspace):
        return _add_batch(workspace, source)


def _add_batch(workspace: Path, source: Path) -> Path | None:
    params, data = load_params(workspace / PARAMS_FILE), workspace / DATA
    files = list_files(source)
    _refuse_wrong_place(workspace, source, params)
    _refuse_unversioned_changes(workspace)
    batches = sorted(path for path in data.iterdir() if path.is_dir()) if data.exists() else []
    if same := next((batch for batch in batches if _holds_the_same(batch, source, files)), None):
        say(f"{source} is already there, as {same.relative_to(workspace)}. Nothing changed.")
        return None

    data_set = read_folder(source, workspace / CACHE)
    if params.data.unreadable == "stop":
        way_out = "Nothing was added. Mend or remove them, or set data.unreadable to `skip` in params.yaml."
        refuse_unreadable(source, data_set.problems, way_out)
    if data_set.manifest.scans.empty:
        raise no_scans_error(source)

    batch, incoming = data / _batch_name(source, data), workspace / LOCAL / "incoming"
    with building(incoming) as copy:
        for path in track(files, "Copying", len(files)):
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / path, copy / path)
    with _undone_on_failure(workspace, batch):
        data.mkdir(exist_ok=True)
        incoming.rename(batch)
        _update_params(workspace, params, data_set.label_counts)
        if (data / RECIPE_FILE).exists():
            _retire_demo(workspace)
        dvc(workspace, "add", DATA.name)
    return batch


def _refuse_wrong_place(workspace: Path, source: Path, params: Params) -> None:
    root, source = (workspace / params.data.root).resolve(), source.resolve()
    if source.is_relative_to((workspace / DATA).resolve()) or workspace.resolve().is_relative_to(source):
        raise BagsightError(f"{source} overlaps the workspace's {DATA}/. Add a folder from outside it.")
    if root not in ((workspace / DATA).resolve(), source):
        raise BagsightError(
            f"This workspace reads {root} in place, so it would not see a batch under {DATA}/.\n"
            f"Put the new scans there, or bring it under {DATA}/ first: bagsight data add {root}"
        )


def _refuse_unversioned_changes(workspace: Path) -> None:
    data = workspace / DATA
    if (workspace / DATA_POINTER).exists():
        differs = bool(json.loads(dvc(workspace, "status", "--json", DATA_POINTER.name)))
    else:
        differs = data.exists() and any(data.iterdir())
    if differs:
        raise BagsightError(
            f"{DATA}/ differs from {DATA_POINTER}, so adding to it could lose a version. Nothing was added.\n"
            f"Get the versioned data with `dvc pull` or `dvc checkout {DATA_POINTER}`, "
            f"or keep your changes with `dvc add {DATA}`."
        )


def _holds_the_same(batch: Path, source: Path, files: list[PurePosixPath]) -> bool:
    return list_files(batch) == files and all(filecmp.cmp(batch / f, source / f, shallow=False) for f in files)


def _batch_name(source: Path, data: Path) -> str:
    name = re.sub(r"[^\w-]+", "-", source.resolve().name.lower()).strip("-")
    if name in ("", MASK_FOLDER, PHOTO_FOLDER):
        name = "batch"
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if not (data / each).exists())


def _update_params(workspace: Path, params: Params, labels: Counter[str]) -> None:
    classes = params.classes
    leaves_demo = (workspace / DATA / RECIPE_FILE).exists()
    if leaves_demo and params.preset == "demo":
        switch_preset(workspace, preset := preset_for_this_machine())
        say(f"The preset is now {preset}.")
    with editing_params(workspace) as document:
        set_values(document, {"data.root": DATA.name})
        if leaves_demo and labels:
            fill_classes(document, labels)
        elif unknown := sorted(set(labels) - set(classes.labels)):
            warn(f"list these new labels under classes: in params.yaml, or `dvc repro` will stop: {', '.join(unknown)}")


def _retire_demo(workspace: Path) -> None:
    (workspace / DATA / RECIPE_FILE).unlink()
    # `dvc add` would keep the demo's `cache: false`, and such data can be neither pushed nor restored.
    (workspace / DATA_POINTER).unlink(missing_ok=True)
    git(workspace, "rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch", DATA.name)


@contextmanager
def _undone_on_failure(workspace: Path, batch: Path) -> Iterator[None]:
    touched = [
        workspace / path for path in (PARAMS_FILE, LOCK_FILE, DATA_POINTER, DATA / RECIPE_FILE, Path(".gitignore"))
    ]
    before = {path: path.read_bytes() for path in touched if path.exists()}
    try:
        yield
    except BaseException:
        shutil.rmtree(batch, ignore_errors=True)
        for path, content in before.items():
            path.write_bytes(content)
        raise
