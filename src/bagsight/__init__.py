"""From a folder of X-ray baggage scans to a served threat detector."""

import importlib
import os

# These libraries read their telemetry switches when they are imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")


def __getattr__(name: str) -> object:
    """`bagsight.load`, by name: every stage and every registered model depends on what this file imports."""
    if name == "load":
        return importlib.import_module(".tasks.loading", __name__).load
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
