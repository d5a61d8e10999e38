"""What synthesis draws from: the training split, the sprites of every source, and the scanner's colours."""

from dataclasses import replace

import pandas as pd

from ..scans.manifest import Manifest
from ..sources import SOURCES
from ..synthesis.compose.image_synthesis import Materials
from ..synthesis.physics.colour_table import load_colour_table
from ..synthesis.sprites import HARMLESS, load_index
from .layout import CUTOUTS, OUTLINES
from .sprite_folders import folders_of, sprites_in


def gather_materials(manifest: Manifest, classes: list[str]) -> Materials:
    threats = sprites_in(folders_of(SOURCES, classes))
    train = replace(manifest.of_split("train"), boxes=pd.read_parquet(OUTLINES))
    return Materials(train, threats, load_index(CUTOUTS / HARMLESS), load_colour_table(CUTOUTS))
