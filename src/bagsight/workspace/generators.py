"""The segmenter and the GANs of the model that training goes on from. They are kept for like material."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..files import read_json, write_json
from ..progress import say
from ..sources import GENERATOR_STAGES, SHARED_GAN
from .layout import CUTOUTS, OUTPUTS, WARM_START

# The folder among a run's artifacts, and in the output of `warm_start`.
GENERATORS = "generators"
MATERIAL_FILE = "material.json"
# Of all that it learnt from or would learn from now, the share that both have.
LEAST_SHARED = 0.75


@dataclass(frozen=True)
class Material:
    """What a generator learns from: its params as text, and hashes of scans or photos by their kind."""

    settings: str
    sources: Mapping[str, Iterable[str]]

    def save(self, folder: Path, **more: Any) -> None:
        write_json(folder / MATERIAL_FILE, {"settings": self.settings, "sources": sorted(self._pairs()), **more})

    def kept_in(self, stage: str, name: str) -> Path | None:
        """The folder of the starting model's generator, if that will still do."""
        folder = WARM_START / GENERATORS / stage
        if not (folder / MATERIAL_FILE).exists():
            return None
        earlier = read_json(folder / MATERIAL_FILE)
        before, now = {(kind, each) for kind, each in earlier["sources"]}, self._pairs()
        same_kind = earlier["settings"] == self.settings and dict(before).keys() == dict(now).keys()
        if not same_kind or len(before & now) < LEAST_SHARED * len(before | now):
            return None
        say(f"The {name} is kept, since its material has changed little.")
        return folder

    def _pairs(self) -> set[tuple[str, str]]:
        return {(kind, each) for kind, hashes in self.sources.items() for each in hashes}


def gather_generators(workspace: Path, folder: Path) -> None:
    """Copy them from the outputs. The cut-outs stay behind, as they are parts of the user's scans."""
    for stage in (*GENERATOR_STAGES.values(), SHARED_GAN):
        for material in (workspace / OUTPUTS / stage).glob(f"*/{MATERIAL_FILE}"):
            shutil.copytree(material.parent, folder / stage / material.parent.name)
    (folder / CUTOUTS.name).mkdir()
    for file in (*(workspace / CUTOUTS).glob("segmenter.*"), *(workspace / CUTOUTS).glob(MATERIAL_FILE)):
        shutil.copy(file, folder / CUTOUTS.name)
