"""The rules that keep the code apart, and dvc.yaml true to it."""

import ast
import re
from modulefinder import ModuleFinder
from pathlib import Path

import pytest

from bagsight.imports import PACKAGE, files_needed_by, named_in
from bagsight.params.documents import read_yaml
from bagsight.params.preset import starting_values
from bagsight.workspace.git_dvc import dvc
from bagsight.workspace.stage_fingerprints import stage_names
from bagsight.workspace.template_files import TEMPLATE, template_files
from bagsight.workspace.upgrade.lock import installed_lock, read_lock

LAYERS = [
    "cli",
    "tasks",
    "stages",
    "ablation",
    "training",
    "workspace",
    "tracking",
    "tuning",
    "validation",
    "report",
    "synthesis",
    "detector",
    "evaluation",
    "simulation",
    "scans",
    "params",
]
ONLY_IMPORTER = {"mlflow": "tracking", "optuna": "tuning", "great_expectations": "validation", "dvc": None}
PIPELINES = [read_yaml(path)["stages"].values() for path in TEMPLATE.rglob("dvc.yaml")]
STAGES = {stage["cmd"].split()[2]: stage for stages in PIPELINES for stage in (s.get("do", s) for s in stages)}


def test_dvc_does_not_take_the_template_for_a_second_pipeline():
    stages = dvc(Path(__file__).parent.parent, "stage", "list", "--all", "--name-only").splitlines()
    assert "train" in stages
    assert [stage for stage in stages if "template" in stage] == []


class OwnModuleFinder(ModuleFinder):
    def _add_badmodule(self, name, caller):
        """Once it has missed the library `distributed`, it would pass over our own `.distributed` too."""


def layer(file):
    parts = file.relative_to(PACKAGE).parts
    return LAYERS.index(parts[0]) if len(parts) > 1 else len(LAYERS)


def libraries(file):
    nodes = list(ast.walk(ast.parse(file.read_text())))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names}


def test_imports_point_down_and_each_framework_has_one_importer():
    for file in PACKAGE.glob("*/**/*.py"):
        assert [each for each in named_in(file) if layer(each) < layer(file)] == [], file
        assert all(ONLY_IMPORTER[name] == LAYERS[layer(file)] for name in libraries(file) & set(ONLY_IMPORTER)), file
        # A registered model carries its code under another name, and fingerprints follow relative imports alone.
        assert "bagsight" not in libraries(file), file


def test_the_folder_of_stages_holds_the_stages_and_nothing_else():
    assert stage_names() == sorted(STAGES)


def test_no_stage_names_a_network_family():
    files = [file for folder in ("stages", "training", "ablation") for file in (PACKAGE / folder).glob("*.py")]
    assert [file for file in files if re.search(r"r.?cnn|torchvision", file.read_text(), re.IGNORECASE)] == []


def test_no_pipeline_names_a_source_file():
    assert [file for file in TEMPLATE.rglob("dvc.yaml") if ".py" in file.read_text()] == []


@pytest.mark.parametrize("name", sorted(set(STAGES) - {"check"}))
def test_a_stage_depends_on_exactly_the_code_that_it_imports(name):
    """Python's own finder reads the bytecode. It cannot see which family is imported, so it is given all of them."""
    assert f".bagsight/fingerprints/{name}" in STAGES[name]["deps"]
    finder = OwnModuleFinder([str(PACKAGE.parent)])
    finder.import_hook(f"bagsight.stages.{name}")
    if "bagsight.detector.families" in finder.modules:
        for family in PACKAGE.glob("detector/*/architecture.py"):
            finder.import_hook(f"bagsight.detector.{family.parent.name}", fromlist=["*"])
    imported = {Path(module.__file__) for module in finder.modules.values() if module.__file__}
    assert {file for file in files_needed_by(f"stages.{name}") if file.suffix == ".py"} == imported


def test_each_template_counts_for_a_stage_or_a_command():
    needed = {file for name in ("cli", *(f"stages.{name}" for name in STAGES)) for file in files_needed_by(name)}
    assert set(PACKAGE.glob("*/templates/*")) <= needed


def test_the_checkout_is_a_workspace_of_todays_template():
    checkout = Path(__file__).parent.parent
    assert read_lock(checkout) == installed_lock(starting_values("demo", checkout)), "Run `bagsight upgrade`."
    for place, text in template_files().items():
        if place.startswith(("dvc.yaml", "pipelines", "scripts", ".github", "constraints.txt")):
            assert (checkout / place).read_text() == text, place
