"""Commands that make, change and run a workspace."""

import importlib
import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..progress import say


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    data: Annotated[Path | None, Option(help="A folder of scans, read in place. Without it: the demo.")] = None,
    preset: Annotated[
        str | None, Option(help="demo, cpu, gpu or paper. With --data: cpu, or gpu if there is one.")
    ] = None,
) -> None:
    """Make a workspace with the whole pipeline."""
    from ..workspace.creation import create_workspace

    create_workspace(folder, data, preset)
    say(f"Made a workspace for {data or 'the simulated demo'}. Next:\n  cd {shlex.quote(str(folder))}\n  dvc repro")


def add(path: Annotated[Path, Argument(help="A folder of scans with their labels.")]) -> None:
    """Copy a batch of scans under data/, and version it in data.dvc."""
    from ..workspace.batches import add_batch
    from ..workspace.layout import find_workspace

    workspace = find_workspace()
    if batch := add_batch(workspace, path):
        say(f"Added {batch.relative_to(workspace)}. Next:\n  git add --all && git commit -m 'Add scans'\n  dvc repro")


def preset(name: Annotated[str, Argument(help="demo, cpu, gpu, paper, or your own in pipelines/presets/.")]) -> None:
    """Write a preset's compute settings into params.yaml."""
    from ..workspace.editing import apply_preset, editing_params
    from ..workspace.layout import find_workspace

    workspace = find_workspace()
    with editing_params(workspace) as params:
        apply_preset(params, workspace, name)
    say(f"params.yaml now has the preset {name}. Next:\n  dvc repro")


def status() -> None:
    """Show the champion and the candidate, and what to type next."""
    from ..tracking.status import describe_status
    from ..tracking.store import model_name
    from ..workspace.layout import DATA_REPORT, RUN_REPORT, find_workspace, holds_demo
    from ..workspace.recovery import open_store

    workspace = find_workspace()
    if not open_store(workspace):
        print("Nothing has been trained here yet. Next:\n  dvc repro")
        return
    print(describe_status(model_name(holds_demo(workspace)), workspace / DATA_REPORT, workspace / RUN_REPORT))


def stage(name: str, label: Annotated[list[str] | None, Argument()] = None) -> None:
    """Run one stage. dvc.yaml calls this."""
    from ..cluster import use_dask
    from ..params import load_params
    from ..workspace.upkeep import drop_recorded_checkpoints, mend_store

    params = load_params()
    use_dask(params.compute.per_scan == "dask")
    module = importlib.import_module(f"bagsight.stages.{name}")
    drop_recorded_checkpoints(Path())
    # Importing MLflow takes seconds, which the stages that log nothing are spared.
    if "mlflow" in sys.modules:
        mend_store()
    module.run(params, *label or [])
