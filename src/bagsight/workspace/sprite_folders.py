"""Where the stages have left each source's sprites."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from ..params.sections import Params
from ..sources import GENERATOR_STAGES, MODELLED, REAL
from ..synthesis.sprites import HARMLESS, INDEX_FILE, load_index
from .layout import CUTOUTS, MODELLED_PHOTOS, OUTPUTS


def pasted_folders(params: Params) -> list[Path]:
    """Those that training takes its colours and its pastes from."""
    used = [source for source, count in params.detector.pastes.items() if count]
    return folders_of({REAL, *used}, params.classes.keep)


def sprites_to_paste(params: Params) -> pd.DataFrame:
    return sprites_in([*pasted_folders(params), CUTOUTS / HARMLESS])


def folders_of(sources: Collection[str], classes: list[str]) -> list[Path]:
    folders = {source: [OUTPUTS / stage / label for label in classes] for source, stage in GENERATOR_STAGES.items()}
    folders = {REAL: [CUTOUTS], **folders, MODELLED: [MODELLED_PHOTOS]}
    return [folder for source, own in folders.items() if source in sources for folder in own]


def sprites_in(folders: list[Path]) -> pd.DataFrame:
    return pd.concat([load_index(each) for each in folders if (each / INDEX_FILE).exists()], ignore_index=True)
