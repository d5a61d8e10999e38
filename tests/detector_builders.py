"""A network that is small enough to train in a test, and scans for it."""

from dataclasses import fields

import numpy as np
from builders import PARAMS
from PIL import Image

from bagsight.detector.loading import PreparedScans
from bagsight.detector.outlines import ELLIPSE, fit_outlines
from bagsight.detector.pools import Example
from bagsight.detector.pretrained import initial_network
from bagsight.detector.spec import DetectorSpec
from bagsight.detector.training import DetectorTraining

SMALL = PARAMS.detector.model_copy(
    update={"backbone": "test_convnext", "fpn_channels": 16, "head_width": 32, "proposals": 16}
    | {"batch_size": 4, "window_px": 96, "scale": 1.0, "mining_rounds": 0}
)


def small_spec(**changes):
    shape = SMALL.model_dump(include={field.name for field in fields(DetectorSpec)})
    return DetectorSpec(["gun", "knife"], **shape | changes)


def block_scans(folder):
    """Orange bags. Every other one holds a blue block."""
    rng, examples = np.random.default_rng(0), []
    for number in range(8):
        scan = np.full((120, 150, 3), (245, 204, 128), np.uint8) - rng.integers(0, 30, (120, 150, 1), np.uint8)
        boxes = [np.tile(rng.integers(10, 70, 2), 2) + np.array([0, 0, 40, 30])][: number % 2]
        for x1, y1, x2, y2 in boxes:
            scan[y1:y2, x1:x2] = (12, 50, 150)
        if not (folder / f"{number}.png").exists():
            Image.fromarray(scan).save(folder / f"{number}.png")
        outlines = fit_outlines(np.array(boxes, float).reshape(-1, 4), ELLIPSE[None], np.zeros(len(boxes)))
        examples.append(Example(folder / f"{number}.png", str(number), outlines, ("gun",) * len(boxes)))
    return examples


def small_training(folder, steps, spec=None, **changes):
    spec, params = spec or small_spec(), SMALL.model_copy(update=changes)
    plan = (block_scans(folder) * steps)[: steps * params.batch_size]
    network, _ = initial_network(spec, "random", 0)
    return DetectorTraining(network, plan, PreparedScans(spec), params, pretrained=False, seed=0)
