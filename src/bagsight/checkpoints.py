"""A training's state in one file, which is whole at every moment."""

import io
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from .files import write_bytes
from .progress import warn


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any], /) -> Any: ...


class Training(Protocol):
    """Each step's chance comes from the seed and its number, so `parts` are all the state that there is."""

    @property
    def parts(self) -> dict[str, Stateful]: ...

    @property
    def length(self) -> int: ...

    def steps(self, done: int, /) -> Iterator[dict[str, float]]:
        """Yield the losses after each step that follows the first `done`."""


class Notes(dict[str, Any]):
    """Plain values and tensors that are kept with a checkpoint."""

    def state_dict(self) -> dict[str, Any]:
        return dict(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.update(state)


class Checkpoint:
    def __init__(self, path: Path, seconds: float) -> None:
        self.path, self._seconds, self._saved_at = path, seconds, time.monotonic()

    def read(self) -> dict[str, Any] | None:
        """`step`, and each part's state by its name."""
        if not self.path.exists():
            return None
        data = self.path.read_bytes()
        try:
            return dict(torch.load(io.BytesIO(data), "cpu", weights_only=True))
        except Exception:  # What PyTorch raises depends on where the damage is.
            warn(f"the checkpoint {self.path} is damaged, so its training starts again.")
            return None

    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._seconds

    def write(self, step: int, parts: dict[str, Stateful]) -> None:
        file = io.BytesIO()
        torch.save({"step": step, **{name: part.state_dict() for name, part in parts.items()}}, file)
        write_bytes(self.path, file.getvalue())
        self._saved_at = time.monotonic()


def numbered(*parts: Stateful) -> dict[str, Stateful]:
    return {str(number): part for number, part in enumerate(parts)}


def restore(parts: dict[str, Stateful], state: dict[str, Any] | None) -> int:
    """Returns the number of steps that are done."""
    if state is None:
        return 0
    for name, part in parts.items():
        part.load_state_dict(state[name])
    return int(state["step"])


def seed_step(seed: int, step: int, process: int = 0) -> None:
    # PyTorch's generator for the CPU reads 32 bits of its seed.
    torch.manual_seed(int(np.random.SeedSequence([seed, step, process]).generate_state(1)[0]))
