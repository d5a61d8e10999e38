"""Runs first, on any change to params.yaml, so that a misspelt key stops the run even if no stage reads it."""

from pathlib import Path

from ..errors import BagsightError
from ..files import write_text
from ..params import Params
from ..workspace.layout import CUTOUTS, LOCAL, STORE_MARK, link_code
from ..workspace.upkeep import mend_store


def run(params: Params) -> None:
    if not params.data.root.is_dir():
        raise BagsightError(
            f"There is no data: the folder {params.data.root} (data.root in params.yaml) does not exist.\n"
            "Correct data.root, or get the data with `dvc pull` or `bagsight data add PATH`."
        )
    link_code(Path())
    if CUTOUTS.exists():
        mend_store()
    write_text(STORE_MARK, "When this file is missing, `dvc repro` checks the MLflow store.\n")
    write_text(LOCAL / "checked", "params.yaml is valid\n")
