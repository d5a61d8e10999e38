"""The rules that keep the code apart, and dvc.yaml true to it."""

import ast
from pathlib import Path

import pytest

from bagsight.params import read_yaml
from bagsight.tracking.packaging import RUNTIME_FILES
from bagsight.workspace.creation import TEMPLATE, template_files
from bagsight.workspace.layout import PACKAGE
from bagsight.workspace.tools import dvc

LAYERS = [
    "cli",
    "stages",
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
]
ONLY_IMPORTER = {"mlflow": "tracking", "optuna": "tuning", "great_expectations": "validation", "dvc": None}
PIPELINES = [read_yaml(path)["stages"].values() for path in TEMPLATE.rglob("dvc.yaml")]
STAGES = {stage["cmd"].split()[2]: stage for stages in PIPELINES for stage in (s.get("do", s) for s in stages)}


def imports(module):
    """The package's own files, and the other packages, that a file imports."""
    own, others = set(), set()
    for node in ast.walk(ast.parse((PACKAGE / module).read_text())):
        if isinstance(node, ast.Import):
            others |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            others.add(node.module.partition(".")[0])
        elif isinstance(node, ast.ImportFrom):
            names = [node.module] if node.module else [alias.name for alias in node.names]
            own |= {module.parents[node.level - 1].joinpath(*name.split(".")).with_suffix(".py") for name in names}
    return own, others


def reached_from(module, stop_at=()):
    seen, waiting = set(), [module]
    while waiting:
        if (each := waiting.pop()) not in seen and not str(each).startswith(stop_at):
            seen.add(each)
            waiting += imports(each)[0]
    return seen


def layer(module):
    return LAYERS.index(module.parts[0]) if len(module.parts) > 1 else len(LAYERS)


def test_imports_point_down_and_each_framework_has_one_importer():
    for module in (path.relative_to(PACKAGE) for path in PACKAGE.glob("*/**/*.py")):
        own, others = imports(module)
        assert [each for each in own if layer(each) < layer(module)] == [], module
        assert all(ONLY_IMPORTER[name] == module.parts[0] for name in others & set(ONLY_IMPORTER)), module


def test_the_served_model_carries_all_the_code_that_it_imports():
    assert reached_from(Path("tracking/served.py")) == set(map(Path, RUNTIME_FILES))


# These move, record or draw results, and compute none. A change to them is not worth retraining for.
BYSTANDERS = (
    *("errors", "files", "parallel", "params", "progress", "stages/outputs", "workspace/layout", "scans/manifest"),
    *("checkpoints", "cluster", "fingerprints", "stages/resuming", "workspace/recovery"),
    *("tracking/runs", "tracking/store", "report/"),
    *("stages/ablation_plan", "stages/held_out", "scans/folder", "scans/cache"),
)
# Imported by these stages, but not called in them.
UNUSED = {
    "validate": ("evaluation/measures",),
    "validate_synthetic": ("evaluation/measures", "synthesis/sprites", "scans/"),
    "feature_network": ("hardware",),
    "dcgan": ("weights",),
    "cyclegan": ("weights",),
    "tune": ("scans/scanners", "evaluation/intervals", "evaluation/miss_rate"),
    "train": ("tracking/packaging", "evaluation/intervals", "evaluation/miss_rate", "scans/annotations"),
    "compile": ("weights", "scans/scanners", "scans/masks", "evaluation/intervals", "evaluation/miss_rate"),
    "evaluate": ("tracking/packaging", "scans/twins", "scans/reading"),
    "report": ("detector", "tracking"),
    "ablation_arm": ("scans/scanners",),
    "ablation_tables": ("detector/sampling",),
    "promote": ("simulation", "scans/split"),
}


@pytest.mark.parametrize("name", sorted(set(STAGES) - {"check"}))
def test_a_stage_depends_on_the_code_that_computes_its_results(name):
    declared = [Path(dep.removeprefix("${code}/")) for dep in STAGES[name]["deps"] if dep.startswith("${code}")]
    assert all((PACKAGE / path).exists() for path in declared)
    needed = reached_from(Path(f"stages/{name}.py"), stop_at=BYSTANDERS + UNUSED.get(name, ()))
    assert [module for module in needed if not any(module.is_relative_to(path) for path in declared)] == []


def test_dvc_does_not_take_the_template_for_a_second_pipeline():
    stages = dvc(Path(__file__).parent.parent, "stage", "list", "--all", "--name-only").splitlines()
    assert "train" in stages
    assert [stage for stage in stages if "template" in stage] == []


def test_the_checkout_runs_the_pipeline_that_init_writes():
    checkout = Path(__file__).parent.parent
    for place, source in template_files().items():
        if place.parts[0] in ("dvc.yaml", "pipelines", "scripts", ".github"):
            assert (checkout / place).read_bytes() == source.read_bytes(), place
