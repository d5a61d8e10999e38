"""Write the report on the data, before anything is trained on it."""

import pandas as pd

from ..params import Params
from ..progress import say, warn
from ..report.inspection import write_inspection
from ..workspace.layout import DATA_REPORT, OUTPUTS
from .outputs import grouped_manifest, stage_outputs


def run(params: Params) -> None:
    manifest = grouped_manifest(params)
    problems = pd.read_parquet(OUTPUTS / "ingest" / "problems.parquet")
    with stage_outputs("inspect", manifest.simulated) as out:
        summary = write_inspection(manifest, problems, [], "The workspace's data", out.files)
        out.metrics = {key: summary[key] for key in ("shortcut_auc", "crop", "other_scanner")}
    for caveat in summary["caveats"]:
        warn(caveat)
    say(f"The report on the data is {DATA_REPORT}")
