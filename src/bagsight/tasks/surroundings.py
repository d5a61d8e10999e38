"""What a command on a folder of scans can take from the workspace that it runs in, if there is one."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..params.loading import load_params
from ..params.sections import ClassParams
from ..scans.cache import scratch_cache
from ..scans.manifest import Manifest
from ..scans.reading import DataSet
from ..scans.standalone import read_scans
from ..workspace.finding import enclosing_workspace
from ..workspace.layout import CACHE, SPLIT, model_label_records
from ..workspace.manifests import stage_manifest


@dataclass(frozen=True)
class Surroundings:
    cache: Path
    workspace: Path | None = None
    classes: ClassParams | None = None
    # Its split scans, as far as their files are there.
    scans: Manifest | None = None
    records: list[Path] = field(default_factory=list)

    def read(self, root: Path, model_classes: list[str], if_unreadable: str | None) -> DataSet:
        labels = {*model_classes, *(self.classes.labels if self.classes else [])}
        return read_scans(root, self.cache, if_unreadable, known_labels=labels, records=self.records)


@contextlib.contextmanager
def surroundings() -> Iterator[Surroundings]:
    if not (workspace := enclosing_workspace()):
        with scratch_cache() as cache:
            yield Surroundings(cache)
        return
    with contextlib.chdir(workspace):
        params, scans = load_params(), None
        if SPLIT.exists():
            scans = stage_manifest("split", params)
            scans = replace(scans, root=(root := scans.root.resolve()))
            scans = scans.where(scans.scans.path.map(lambda path: (root / path).exists()).astype(bool))
    yield Surroundings(workspace / CACHE, workspace, params.classes, scans, model_label_records(workspace))
