"""What the stage `shared_gan` leaves for the stages of the classes."""

from pathlib import Path

from ..files import read_json, write_json
from ..sources import SHARED_GAN
from .layout import OUTPUTS

CLASSES_FILE = "classes.json"


def shared_folder(kind: str) -> Path:
    return OUTPUTS / SHARED_GAN / kind


def save_served_classes(folder: Path, classes: list[str]) -> None:
    write_json(folder / CLASSES_FILE, classes)


def served_classes(kind: str) -> list[str]:
    """In the order in which the shared GAN counts them."""
    file = shared_folder(kind) / CLASSES_FILE
    return read_json(file) if file.exists() else []
