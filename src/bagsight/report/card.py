"""Write what explains an exported model: its card, and an example."""

from pathlib import Path

from ..detector.spec import DetectorSpec
from ..files import write_text
from ..scans.detections import raised
from .pages import render


def write_card(name: str, spec: DetectorSpec, description: str | None, code_folder: str, out: Path) -> None:
    thresholds = {label: raised(spec.threshold, 1 / spec.class_odds.get(label, 1)) for label in spec.classes}
    facts = {"name": name, "spec": spec, "thresholds": thresholds, "description": description}
    write_text(out / "README.md", render("card.md", code=code_folder, **facts))
    write_text(out / "example.py", render("example.txt", code=code_folder))
