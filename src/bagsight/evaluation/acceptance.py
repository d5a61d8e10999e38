"""Everything that is measured of one model on a folder of scans."""

from dataclasses import dataclass
from functools import cached_property
from os.path import commonpath
from pathlib import PurePosixPath
from typing import Any

from ..scans.manifest import BENIGN, THREAT
from .measures.measure import Measures
from .scoring import scores_as_json
from .statistics.bootstrap import resample
from .statistics.intervals import Estimate, Rate, rate


@dataclass(frozen=True)
class Acceptance:
    model: str
    simulated: bool
    measures: Measures
    # The scans that show a bag which the model trained or validated on. They are in no figure.
    seen: list[str]
    caveats: list[str]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return resample(self.measures).estimates()

    @cached_property
    def by_folder(self) -> dict[str, dict[str, Rate | None]]:
        """By the first folders in which the scans' paths differ, such as a lane's or a day's."""
        scans = self.measures.matches.scans
        parents = [PurePosixPath(path).parent for path in scans.path]
        depth = len(PurePosixPath(commonpath(parents)).parts) + 1
        scans = scans.assign(folder=["/".join(each.parts[:depth]) or "." for each in parents])
        return {
            str(folder): {
                name: rate(own.alarm[own.status == kind], own.group[own.status == kind])
                for name, kind in (("tpr", THREAT), ("fpr", BENIGN))
            }
            for folder, own in scans.groupby("folder")
        }

    def as_json(self) -> dict[str, Any]:
        by_folder = {
            folder: {name: each and {**each.as_json(), "scans": each.scans} for name, each in rates.items()}
            for folder, rates in self.by_folder.items()
        }
        more = {"seen": self.seen, "by_folder": by_folder, "model": self.model, "simulated": self.simulated}
        return scores_as_json(self.measures, self.estimates) | more
