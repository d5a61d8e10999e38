"""`bagsight init`: a new workspace from the template."""

from pathlib import Path

from ..files import write_text
from ..params.loading import PARAMS_FILE
from ..params.preset import starting_values
from ..scans.reading import no_scans_error
from ..scans.survey import Survey, survey_folder
from ..user_folders import filling_empty, refuse_inside
from .classes import fill_classes
from .editing import editing_params, set_values
from .git_dvc import git
from .presets import preset_for_this_machine
from .template_files import is_demo_data, template_files, write_files
from .upgrade.lock import installed_lock, write_lock


def create_workspace(folder: Path, data: Path | None, preset: str | None) -> Survey | None:
    """Returns what it has found in `data`."""
    if data:
        refuse_inside(folder, data)
    with filling_empty(folder) as partial:
        return _fill(partial, data, preset)


def _fill(folder: Path, data: Path | None, preset: str | None) -> Survey | None:
    preset = preset or (preset_for_this_machine() if data else "demo")
    values, survey = starting_values(preset, folder), None
    write_files(folder, {place: text for place, text in template_files().items() if not (data and is_demo_data(place))})
    write_text(folder / PARAMS_FILE, "")
    with editing_params(folder) as params:
        set_values(params, values)
        if data:
            survey = survey_folder(data)
            if not survey.label_sources:
                raise no_scans_error(data)
            params["data"]["root"] = str(data.resolve())
            if labels := survey.label_counts():
                fill_classes(params, labels)
    write_lock(folder, installed_lock(values))

    # DVC's experiments and diffs need a commit to start from.
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    identity = {"user.name": "bagsight", "user.email": "bagsight@localhost"}
    unset = [f"{key}={value}" for key, value in identity.items() if not git(folder, "config", key, check=False)]
    options = [word for setting in unset for word in ("-c", setting)]
    git(folder, *options, "commit", "--quiet", "--message", "Start a bagsight workspace")
    return survey
