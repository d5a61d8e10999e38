"""What is put right before a command uses a workspace."""

import os
import shutil
from pathlib import Path

from .layout import ABLATION_PARAMS, CHECKPOINTS, FINISHED_FILE

LOCK_FILES = (Path("dvc.lock"), ABLATION_PARAMS.with_name("dvc.lock"))


def drop_recorded_checkpoints(workspace: Path) -> None:
    """A finished stage keeps its checkpoints until DVC has recorded it, as a kill in between would lose it all."""
    recorded = max(
        ((workspace / path).stat().st_mtime for path in LOCK_FILES if (workspace / path).exists()), default=0
    )
    for finished in list((workspace / CHECKPOINTS).glob(f"*/*/{FINISHED_FILE}")):
        if finished.stat().st_mtime <= recorded:
            shutil.rmtree(finished.parent, ignore_errors=True)


def mend_store() -> None:
    """Before a stage logs anything, which would hide that the store was lost."""
    from ..tracking.store import real_workspace
    from .recovery import open_store

    # Under torchrun, the process that launched this one has done it.
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        open_store(real_workspace())
