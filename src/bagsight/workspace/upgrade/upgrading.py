"""Work out every change of an upgrade, and then make all of them or none."""

from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from ...errors import BagsightError, bullets
from ...params.documents import read_yaml, yaml_text
from ...params.keys import DEFAULTS, Values, by_key, has_sections, spelt
from ...params.loading import PARAMS_FILE, missing_values, parse_params
from ...params.preset import BUILT_IN_PRESETS, OWN_PRESETS, PRESET_SECTIONS, read_preset
from ..editing import set_values
from ..template_files import write_files
from .lock import LOCK_FILE, Lock, installed_lock, is_pipeline, read_lock, write_lock
from .merging import Conflict, merge_pipeline, merge_text
from .notice import refuse_downgrade

KEPT_SUFFIX = ".before-upgrade"


@dataclass
class _Plan:
    written: dict[str, str] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)


def upgrade_workspace(workspace: Path, replace_conflicts: bool = False) -> list[str]:
    """Returns a line for each change."""
    lock, plan = read_lock(workspace), _Plan()
    installed = installed_lock({})
    refuse_downgrade(lock, installed)
    for place in sorted(lock.files.keys() | installed.files.keys()):
        _plan_file(workspace, place, lock.files.get(place), installed.files.get(place), replace_conflicts, plan)
    installed = installed_lock(_plan_params(workspace, lock, plan))
    if plan.conflicts:
        raise BagsightError(
            f"Nothing was changed, since these edits cannot be carried over:\n{bullets(plan.conflicts)}\n"
            f"Undo them, or run `bagsight upgrade --replace`, which keeps your file as NAME{KEPT_SUFFIX}."
        )

    write_files(workspace, plan.written)
    for place in plan.removed:
        (workspace / place).unlink()
    if lock != installed:
        write_lock(workspace, installed)
        plan.changes.append(f"{LOCK_FILE}: now records release {installed.release}")
    return plan.changes


def _plan_file(workspace: Path, place: str, base: str | None, new: str | None, replace: bool, plan: _Plan) -> None:
    """`base` is what the workspace was given, and `new` what the installed release has."""
    if not (workspace / place).exists():
        # A workflow that its user has deleted must not start to run again.
        if new is not None and not (base is not None and place.startswith(".github/")):
            plan.written[place] = new
            plan.changes.append(f"{place}: added")
        return
    edited = (workspace / place).read_text(encoding="utf-8-sig", errors="surrogateescape")
    if new in (base, edited):
        return
    if new is None:
        if edited == base:
            plan.removed.append(place)
        plan.changes.append(f"{place}: " + ("removed" if edited == base else "left as your own, since you edited it"))
    elif edited == base:
        plan.written[place] = new
        plan.changes.append(f"{place}: renewed")
    else:
        try:
            plan.written[place] = (merge_pipeline if is_pipeline(place) else merge_text)(base or "", edited, new)
            plan.changes.append(f"{place}: renewed, with your edits")
        except Conflict as conflict:
            kept = place + KEPT_SUFFIX
            if not replace or (workspace / kept).exists():
                plan.conflicts.append(f"{place}: {conflict}" + (f", and {kept} exists already" if replace else ""))
            plan.written |= {kept: edited, place: new}
            plan.changes.append(f"{place}: replaced; yours is now {kept}")


def _plan_params(workspace: Path, lock: Lock, plan: _Plan) -> Values:
    """A value that is still the one that bagsight gave follows the release. Returns what the lock is to record."""
    path = workspace / PARAMS_FILE
    document, changes = read_yaml(path) or CommentedMap(), []
    given = by_key(document) if has_sections(document) else {}
    for key in [key for key in given if key in lock.params and key not in DEFAULTS]:
        section, _, name = key.rpartition(".")
        del (document[section] if section else document)[name]
        changes.append(f"removed {key}, which was {spelt(given[key])} and is no param any more")
    if not has_sections(document):
        parse_params(document, path)

    released = _released_values(lock, workspace, plan)
    renewed = {
        key: value for key, value in released.items() if key in given and given[key] == lock.params.get(key) != value
    }
    # The line `preset` may have been edited by hand.
    is_locked_preset = given.get("preset", DEFAULTS["preset"]) == released["preset"]
    added = (
        {key: released[key] for key in DEFAULTS if key not in given}
        if is_locked_preset
        else missing_values(given, workspace)
    )
    set_values(document, renewed | added)
    parse_params(document, path)
    changes += [
        f"{key} goes from {spelt(given[key])} to its new default, {spelt(value)}" for key, value in renewed.items()
    ]
    changes += [f"added {key}: {spelt(value)}" for key, value in added.items()]
    if changes:
        plan.written[PARAMS_FILE.name] = yaml_text(document)
        plan.changes += [f"{PARAMS_FILE}: {change}" for change in changes]
    return released


def _released_values(lock: Lock, workspace: Path, plan: _Plan) -> Values:
    """What the installed release would have given in place of the lock's params."""
    preset = lock.params["preset"]
    own_file = f"{OWN_PRESETS}/{preset}.yaml"
    is_own = (workspace / own_file).exists() and own_file not in plan.removed
    built_in = BUILT_IN_PRESETS / f"{preset}.yaml"
    if built_in.exists() and not is_own:
        released, stay = DEFAULTS | read_preset(built_in), set()
    else:
        released, stay = DEFAULTS, {key for key in DEFAULTS if key.startswith(PRESET_SECTIONS)}
    return released | {key: lock.params[key] for key in (*stay, "preset") if key in lock.params}
