"""Batches of transformed scans for the training loop."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from ..errors import BagsightError
from ..parallel import core_count
from ..params import DetectorParams
from ..scans.decoding import read_image
from .pools import Example
from .preprocessing import Prepared, prepare, to_tensor
from .spec import DetectorSpec
from .transformation import overlay, transform

CACHE_BYTES = 1_500_000_000
Sample = tuple[torch.Tensor, dict[str, torch.Tensor]]
Batch = tuple[list[torch.Tensor], list[dict[str, torch.Tensor]]]


class PreparedScans:
    """Decodes each scan once, as far as CACHE_BYTES reach."""

    def __init__(self, spec: DetectorSpec) -> None:
        self.spec = spec
        self._held: dict[Path, Prepared] = {}
        self._bytes = 0

    def get(self, path: Path) -> Prepared:
        if path in self._held:
            return self._held[path]
        prepared = prepare(read_image(path), self.spec)
        workers = getattr(torch.utils.data.get_worker_info(), "num_workers", 1)
        if self._bytes < CACHE_BYTES / workers:
            self._held[path] = prepared
            self._bytes += prepared.pixels.nbytes
        return prepared


class _Plan(Dataset[Sample | BagsightError]):
    def __init__(self, plan: list[Example], scans: PreparedScans, params: DetectorParams, seed: int) -> None:
        self.plan, self.scans, self.params, self.seed = plan, scans, params, seed

    def __len__(self) -> int:
        return len(self.plan)

    def __getitem__(self, index: int) -> Sample | BagsightError:
        example, rng = self.plan[index], np.random.default_rng([self.seed, index])
        try:
            pixels, xyxy, kept = self._transformed(example, rng)
            if example.overlay:
                pixels = overlay(pixels, self._transformed(example.overlay, rng)[0], rng)
        except BagsightError as error:
            return error  # Raised in a worker, it would reach the user wrapped in a traceback.
        labels = np.array([self.scans.spec.classes.index(label) + 1 for label in example.labels], dtype=np.int64)
        return to_tensor(pixels), {"boxes": torch.from_numpy(xyxy).float(), "labels": torch.from_numpy(labels[kept])}

    def _transformed(self, example: Example, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        prepared = self.scans.get(example.path)
        matrix = prepared.from_scan()
        focus = None if example.focus is None else matrix @ [*example.focus, 1]
        return transform(prepared.pixels, example.outlines.mapped(matrix), self.params, rng, focus)


def load_batches(
    plan: list[Example], scans: PreparedScans, params: DetectorParams, seed: int, device: torch.device
) -> Iterator[Batch]:
    # On a CPU the network needs every core.
    workers = min(core_count(), 8) if device.type == "cuda" else 0
    for batch in DataLoader(_Plan(plan, scans, params, seed), params.batch_size, collate_fn=list, num_workers=workers):
        for sample in batch:
            if isinstance(sample, BagsightError):
                raise sample
        targets = [{key: value.to(device) for key, value in target.items()} for _, target in batch]
        yield [image.to(device) for image, _ in batch], targets
