"""Commands that make, change and run a workspace."""

import shlex
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..progress import say

if TYPE_CHECKING:
    from ..scans.survey import Survey


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    data: Annotated[Path | None, Option(help="A folder of scans, read in place. Without it: the demo.")] = None,
    preset: Annotated[
        str | None, Option(help="demo, quick, cpu, synthesis, gpu or paper. With --data: cpu, or gpu with a GPU.")
    ] = None,
) -> None:
    """Make a workspace with the whole pipeline."""
    from ..workspace.creation import create_workspace

    if (survey := create_workspace(folder, data, preset)) and data:
        _say_durations(folder, data, survey)
    say(f"Made a workspace for {data or 'the simulated demo'}. Next:\n  cd {shlex.quote(str(folder))}\n  dvc repro")


def add(path: Annotated[Path, Argument(help="A folder of scans with their labels.")]) -> None:
    """Copy a batch of scans under data/, and version it in data.dvc."""
    from ..scans.survey import survey_folder
    from ..workspace.batches import add_batch
    from ..workspace.layout import DATA, PACE

    workspace = _workspace()
    if batch := add_batch(workspace, path):
        if not (workspace / PACE).exists():
            _say_durations(workspace, workspace / DATA, survey_folder(workspace / DATA, in_batches=True))
        say(f"Added {batch.relative_to(workspace)}. Next:\n  git add --all && git commit -m 'Add scans'\n  dvc repro")


def upgrade(
    replace: Annotated[
        bool, Option("--replace", help="Replace a file whose edits cannot be carried over, and keep yours beside it.")
    ] = False,
) -> None:
    """Bring the workspace to the installed release. Your own values, comments and stages stay."""
    from ..workspace.finding import find_workspace
    from ..workspace.locking import taking_turns
    from ..workspace.upgrade.upgrading import upgrade_workspace

    with taking_turns(workspace := find_workspace()):
        changes = upgrade_workspace(workspace, replace)
    if not changes:
        print("The workspace is up to date. Nothing changed.")
        return
    print(*changes, "Next:\n  git add --all && git commit -m 'Upgrade bagsight'\n  dvc repro", sep="\n")


def preset(
    name: Annotated[str, Argument(help="demo, quick, cpu, synthesis, gpu, paper, or one in pipelines/presets/.")],
) -> None:
    """Write a preset's networks and training recipe into params.yaml."""
    from ..workspace.presets import switch_preset

    switch_preset(_workspace(), name)
    say(f"params.yaml now has the preset {name}. Next:\n  dvc repro")


def status() -> None:
    """Show the champion and the candidate, and what to type next."""
    from ..tracking.registry.status import describe_status
    from ..tracking.store.location import model_name
    from ..workspace.finding import holds_demo
    from ..workspace.layout import DATA_REPORT, RUN_REPORT
    from ..workspace.recovery import open_store

    workspace = _workspace()
    if not open_store(workspace):
        print("Nothing has been trained here yet. Next:\n  dvc repro")
        return
    print(describe_status(model_name(holds_demo(workspace)), workspace / DATA_REPORT, workspace / RUN_REPORT))


def stage(name: str, arguments: Annotated[list[str] | None, Argument()] = None) -> None:
    """Run one stage. dvc.yaml calls this."""
    from ..workspace.before_stage import before_stage
    from ..workspace.duration import describe_time_left

    params = before_stage(name)
    if time_left := describe_time_left(name, params):
        say(time_left)
    import_module(f"..stages.{name}", __package__).run(params, *arguments or [])


def _say_durations(workspace: Path, data: Path, survey: "Survey") -> None:
    from ..workspace.duration import describe_presets
    from ..workspace.pace import measure_pace

    (pace := measure_pace(data, survey)).save(workspace)
    say(describe_presets(pace, workspace))


def _workspace() -> Path:
    from ..workspace.finding import find_workspace
    from ..workspace.upgrade.notice import say_if_outdated

    workspace = find_workspace()
    say_if_outdated(workspace)
    return workspace
