"""`bagsight models`: the registry's versions, and a person's say over the champion."""

import getpass
import json
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import BagsightError
from .detection import AsJson, ModelUri

if TYPE_CHECKING:
    from ..tracking.registry.history import Move

Reason = Annotated[str, Option(prompt=True, help="Why. It is recorded with your name and the time.")]
FIGURES = {
    "map50": "mAP50",
    "tpr": "TPR",
    "fpr": "FPR",
    "stray": "stray",
    "false_boxes": "false boxes",
    "planted": "planted",
}


def list_models(as_json: AsJson = False) -> None:
    """List the versions, with their aliases, verdicts and test figures."""
    from ..text_tables import text_table
    from ..tracking.registry.history import rolled_back
    from ..tracking.registry.versions import aliases, list_versions

    name = _open_registry()
    named, taken_back = aliases(name), rolled_back(name)
    rows: list[dict[str, Any]] = [
        {
            "version": version.number,
            "aliases": sorted(alias for alias, number in named.items() if number == version.number),
            "created": f"{version.created:%Y-%m-%d %H:%M} UTC",
            "verdict": "rolled back" if version.number in taken_back else version.tags.get("verdict", "not judged"),
            **{key: float(text) if (text := version.tags.get(f"test.{key}")) else None for key in FIGURES},
        }
        for version in list_versions(name)
    ]
    if as_json:
        print(json.dumps(rows))
        return
    print(f"{name}: each version's figures are from the test split of its own day.")
    cells = [
        [
            *(str(row[key]) for key in ("version", "created", "verdict")),
            *("-" if row[key] is None else f"{row[key]:.3f}" for key in FIGURES),
            " ".join(f"@{alias}" for alias in row["aliases"]),
        ]
        for row in rows
    ]
    print(text_table(["version", "created", "verdict", *FIGURES.values(), ""], cells, left=["created", "verdict", ""]))


def history(as_json: AsJson = False) -> None:
    """Show each move of the champion: who, when and why."""
    from ..tracking.registry.history import read_history

    moves = read_history(_open_registry())
    if as_json:
        print(json.dumps([asdict(move) for move in moves]))
    else:
        print("\n".join(map(_describe, moves)) or "There has been no champion yet.")


def promote(version: Annotated[int, Argument(help="Its number.")], reason: Reason) -> None:
    """Make a version the champion, whatever the gate said."""
    from ..tracking.registry.history import promote_by_hand

    name = _open_registry()
    with _turn():
        move = promote_by_hand(name, version, _who(), reason)
        _note(name, move.after, None)
    _announce(move)


def rollback(reason: Reason) -> None:
    """Go back to the champion before. The gate will not promote the present one again."""
    from ..tracking.registry.history import roll_back

    name = _open_registry()
    with _turn():
        move = roll_back(name, _who(), reason)
        assert move.before is not None
        _note(name, move.before, reason)
    _announce(move)


def export(out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")], model: ModelUri = None) -> None:
    """Write a model as ONNX, with its card and an example that needs neither bagsight nor PyTorch."""
    from ..tasks.exporting import export_model
    from ..workspace.finding import refuse_writing_into_data

    refuse_writing_into_data(out)
    print(
        f"Wrote {export_model(model, out)} to {out}. Its README.md says how to run it.\n"
        "The checks `blank`, `opaque` and `unfamiliar` come along in its code. The ONNX graphs alone have none."
    )


def _turn() -> AbstractContextManager[None]:
    from ..workspace.finding import find_workspace
    from ..workspace.locking import taking_turns

    return taking_turns(find_workspace())


def _note(name: str, number: int, rolled_back_for: str | None) -> None:
    from ..tracking.registry.versions import get_version
    from ..workspace.finding import find_workspace
    from ..workspace.rollbacks import note_rollback

    note_rollback(find_workspace(), get_version(name, number), rolled_back_for)


def _open_registry() -> str:
    """Returns the workspace's model name."""
    from ..tracking.store.location import model_name
    from ..workspace.finding import find_workspace, holds_demo
    from ..workspace.recovery import open_store

    workspace = find_workspace()
    if not open_store(workspace):
        raise BagsightError(f"Nothing has been trained in {workspace} yet. Run `dvc repro`.")
    return model_name(holds_demo(workspace))


def _who() -> str:
    from ..workspace.git_dvc import git

    return git(Path(), "config", "user.name", check=False) or getpass.getuser()


def _describe(move: "Move") -> str:
    return f"{move.when}  {move.before or 'none'} -> {move.after}  {move.action}, by {move.who}: {move.why}"


def _announce(move: "Move") -> None:
    print(f"{_describe(move)}\nA server that is running keeps its model until you start it again.")
