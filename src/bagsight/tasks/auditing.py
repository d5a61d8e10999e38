"""`bagsight audit`: the workspace's labels that look wrong."""

import contextlib
from pathlib import Path

import pandas as pd

from ..evaluation.suspects import find_suspects
from ..files import write_csv
from ..params.loading import load_params
from ..progress import say
from ..report.audit import write_audit_report
from ..training.cross_validation import detect_out_of_fold
from ..user_folders import renewing
from ..workspace.git_dvc import dvc
from ..workspace.manifests import grouped_manifest

SUSPECTS, REPORT = "suspects.csv", "report.html"
USUAL_STEPS = 500


def audit_workspace(workspace: Path, out: Path, steps: int | None) -> pd.DataFrame:
    with renewing(out.absolute(), {SUSPECTS, REPORT}) as folder, contextlib.chdir(workspace):
        params = load_params()
        say("Reading the scans as they are now.")
        dvc(workspace, "repro", "group")
        manifest = grouped_manifest(params)
        steps = steps or min(params.detector.steps or USUAL_STEPS, USUAL_STEPS)
        suspects = find_suspects(manifest, detect_out_of_fold(manifest, params, steps))
        write_csv(folder / SUSPECTS, suspects)
        write_audit_report(manifest, suspects, folder / REPORT)
    return suspects
