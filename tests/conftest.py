import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

# No test may write to a developer's own servers, or be kept from promoting by the pull request that runs it.
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("OPTUNA_STORAGE", None)
os.environ.pop("DASK_SCHEDULER_ADDRESS", None)
os.environ.pop("GITHUB_EVENT_NAME", None)
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

from builders import simulated_set

from bagsight.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process. An error that users would see as a traceback fails the test."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["bagsight", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Result(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def small_set(tmp_path_factory):
    """Simulated bags in SIXray's layout. Copy it before changing it."""
    return simulated_set(tmp_path_factory.mktemp("sets") / "small", threats=16, benign=10)
