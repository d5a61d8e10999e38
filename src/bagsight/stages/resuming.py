"""How a stage goes on after a kill. DVC deletes a stage's outputs before it runs, so checkpoints are kept apart."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..checkpoints import Checkpoint, Notes, Training, restore
from ..detector.distributed import from_rank_0
from ..errors import BagsightError
from ..fingerprints import code_fingerprint, fingerprint
from ..params import Params
from ..progress import say, track
from ..scans.manifest import Manifest
from ..tracking.runs import LossCurve, Run, start_run
from ..workspace.layout import CHECKPOINTS, FINISHED_FILE


@dataclass(frozen=True)
class Kept:
    """The checkpoints of one stage, for one set of params, inputs and code."""

    folder: Path
    params: Params

    def start_run(self, name: str, manifest: Manifest, *sections: str) -> AbstractContextManager[Run]:
        """The run that was interrupted under this name, or a new one."""
        return start_run(name, self.params, manifest, *sections, id_file=self.folder / f"{name}.run")

    def steps(self, name: str, training: Training, curve: LossCurve, notes: Notes | None = None) -> Iterator[int]:
        """Yield the number of each finished step. What the caller then puts into `notes` is kept with that step."""
        checkpoint = Checkpoint(self.checkpoint(name), self.params.compute.checkpoint_seconds)
        parts = {**training.parts, "curve": curve, "notes": Notes() if notes is None else notes}
        done = restore(parts, from_rank_0(checkpoint.read()))
        if done:
            say(f"{name}: going on from step {done:,} of {training.length:,}.")
        for step, losses in enumerate(track(training.steps(done), name, training.length - done), start=done + 1):
            curve.add(step, losses)
            yield step
            if checkpoint.is_due() or step == training.length:
                checkpoint.write(step, parts)

    def checkpoint(self, name: str) -> Path:
        return self.folder / f"{name}.pt"


def identify(params: Params, sections: Iterable[str], inputs: Iterable[Path], *more: Any) -> str:
    """`inputs` are files and folders."""
    files = [path for each in inputs for path in [each, *sorted(each.rglob("*"))] if path.is_file()]
    return fingerprint(files, f"{params.model_dump_json(include={'seed', *sections})} {code_fingerprint()} {more}")


@contextmanager
def keeping(stage: str, identity: str, params: Params) -> Iterator[Kept]:
    """The block must write all of the stage's outputs. Checkpoints of another identity are deleted, and never read."""
    folder = CHECKPOINTS / stage / identity
    try:
        lock = FileLock(CHECKPOINTS / f"{stage}.lock").acquire(timeout=10)
    except Timeout as error:
        raise BagsightError(f"Another process is still running {stage} here. Wait for it, or stop it.") from error
    with lock:
        for other in (CHECKPOINTS / stage).glob("*"):
            if other != folder:
                say(f"The checkpoints of {stage} are from other params, data or code, and are not used.")
                shutil.rmtree(other)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FINISHED_FILE).unlink(missing_ok=True)
        yield Kept(folder, params)
        (folder / FINISHED_FILE).touch()
