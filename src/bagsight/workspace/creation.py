"""`bagsight init`: a new workspace from the template."""

import shutil
from pathlib import Path

from ..errors import BagsightError
from ..files import require_empty
from ..scans.reading import no_scans_error, survey_folder
from .editing import apply_preset, editing_params, fill_classes, preset_for_this_machine
from .layout import DATA, DATA_POINTER, link_code
from .tools import git

TEMPLATE = Path(__file__).parent / "template"


def template_files() -> dict[Path, Path]:
    """Each file's place in a workspace, and its source. In the template, `dot-` stands for a leading dot."""
    sources = [path for path in sorted(TEMPLATE.rglob("*")) if path.is_file()]
    return {Path(str(path.relative_to(TEMPLATE)).replace("dot-", ".")): path for path in sources}


def create_workspace(folder: Path, data: Path | None, preset: str | None) -> None:
    require_empty(folder)
    if data and folder.resolve().is_relative_to(data.resolve()):
        raise BagsightError(
            f"{folder} is inside the data folder {data}, which bagsight never writes to. Choose another."
        )
    existed = folder.exists()
    try:
        _fill(folder, data, preset)
    except BaseException:
        for made in list(folder.iterdir()) if folder.exists() else []:
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        if not existed and folder.exists():
            folder.rmdir()
        raise


def _fill(folder: Path, data: Path | None, preset: str | None) -> None:
    for place, source in template_files().items():
        if not (data and place.parts[0] in (DATA.name, DATA_POINTER.name)):
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / place)
            if place.suffix == ".sh":
                (folder / place).chmod(0o755)
    with editing_params(folder) as params:
        if data or preset:
            apply_preset(params, folder, preset or preset_for_this_machine())
        if data:
            survey = survey_folder(data)
            if not survey.evidence:
                raise no_scans_error(data)
            params["data"]["root"] = str(data.resolve())
            if labels := survey.label_counts():
                fill_classes(params, labels)
    link_code(folder)

    # DVC's experiments and diffs need a commit to start from.
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    identity = {"user.name": "bagsight", "user.email": "bagsight@localhost"}
    unset = [f"{key}={value}" for key, value in identity.items() if not git(folder, "config", key, check=False)]
    options = [word for setting in unset for word in ("-c", setting)]
    git(folder, *options, "commit", "--quiet", "--message", "Start a bagsight workspace")
