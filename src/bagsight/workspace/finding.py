"""Which workspace a command is in. Nothing here needs valid params, so that a champion can always be rolled back."""

from pathlib import Path

from ..errors import BagsightError
from ..params.documents import read_yaml
from ..params.loading import PARAMS_FILE
from ..user_folders import refuse_inside
from .layout import DATA, PIPELINE, RECIPE_FILE


def is_workspace(folder: Path) -> bool:
    return (folder / PIPELINE).exists() and (folder / PARAMS_FILE).exists()


def enclosing_workspace() -> Path | None:
    return next(filter(is_workspace, (Path.cwd(), *Path.cwd().parents)), None)


def find_workspace() -> Path:
    if workspace := enclosing_workspace():
        return workspace
    raise BagsightError(f"{Path.cwd()} is not in a workspace. Change to one, or make one with `bagsight init DIR`.")


def data_folder(workspace: Path) -> Path:
    try:
        return workspace / Path(read_yaml(workspace / PARAMS_FILE)["data"]["root"])
    except (BagsightError, KeyError, TypeError):
        return workspace / DATA


def holds_demo(workspace: Path) -> bool:
    return (data_folder(workspace) / RECIPE_FILE).exists()


def refuse_writing_into_data(out: Path, *read: Path) -> None:
    """Into a folder that the command reads, or into the data of the workspace that it runs in or writes to."""
    places = (Path.cwd(), *Path.cwd().parents, *out.resolve().parents)
    for data in (*read, *(data_folder(place) for place in places if is_workspace(place))):
        if data.is_dir():
            refuse_inside(out, data)
