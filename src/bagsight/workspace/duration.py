"""How long a run should take. The costs are fitted to whole runs, and docs/speed.md says how well they hold."""

from dataclasses import asdict, dataclass
from pathlib import Path

from ..files import read_json, write_json
from ..params.keys import by_section
from ..params.preset import starting_values
from ..params.sections import DetectorParams, Params
from .layout import PACE, WARM_START
from .results import stage_metrics
from .warm_start import read_warm_start

ESTIMATED_PRESETS = ("quick", "cpu", "synthesis")
# Of a run, each by its first long stage.
PARTS = ("group", "cutouts", "train", "compile")
_USUAL = DetectorParams()


@dataclass(frozen=True)
class Pace:
    scans: int
    # To decode and describe one scan on one core, and to take one training step of the `cpu` preset.
    scan_s: float
    step_s: float
    cores: int
    lacks_boxes: bool = False

    def save(self, workspace: Path) -> None:
        write_json(workspace / PACE, asdict(self))


def seconds_by_part(params: Params, pace: Pace, steps_share: float | None = None) -> dict[str, float]:
    """`steps_share` is that of a warm start."""
    detector, is_cold = params.detector, steps_share is None
    # Each cost is a multiple of one of the two that were timed, besides some seconds for starting the stages.
    reading = pace.scans * pace.scan_s / pace.cores
    step_s = pace.step_s * _cost(_pixels(detector) / _pixels(_USUAL))
    # To look for threats in every scan once.
    looking = pace.scans * pace.step_s / 14 * detector.views * (detector.threat_px / _USUAL.threat_px) ** 2
    segmenter = params.cutouts.segmenter_steps * pace.step_s / 11 * (params.cutouts.segmenter_px / 96) ** 2
    lengths = (params.dcgan, params.dcgan.iterations / 20), (params.cyclegan, (params.cyclegan.iterations or 0) / 10)
    gans = pace.step_s * sum(length * (1 if gan.shared else 2) for gan, length in lengths)
    trials = params.tune.trials and params.tune.trials + 2 * params.tune.repeats
    trial_steps = params.tune.warmup_steps * bool(trials) + trials * params.tune.steps
    study = (step_s * trial_steps + trials * looking / 3) * _cost(params.tune.zoom**2)
    synthetic = params.synthesis.scans * 2 * pace.scan_s / pace.cores
    first_detector = pace.lacks_boxes * params.find_boxes.steps * 0.57 * pace.step_s
    return {
        "group": 20 + 3 * reading + first_detector,
        "cutouts": 30 + 2 * reading + synthetic + is_cold * (segmenter + gans + study),
        "train": 15 + reading + looking / 3 + step_s * (detector.steps or 0) * (steps_share or 1),
        "compile": 30 + looking * (0.8 if is_cold else 1.3),
    }


def describe_presets(pace: Pace, workspace: Path) -> str:
    totals = {
        name: sum(seconds_by_part(Params.model_validate(by_section(starting_values(name, workspace))), pace).values())
        for name in ESTIMATED_PRESETS
    }
    times = ", ".join(f"`{name}` {_spelt(seconds)}" for name, seconds in totals.items())
    return f"With {pace.scans:,} scans on this machine, a first run should take: {times}."


def describe_time_left(stage: str, params: Params) -> str | None:
    """At the start of a long stage, in a workspace whose pace is known and whose network is the one that was timed."""
    detector = params.detector
    was_timed = (detector.family, detector.backbone) == (_USUAL.family, _USUAL.backbone) and detector.steps
    if not (stage in PARTS and was_timed and PACE.exists() and (ingested := stage_metrics(Path(), "ingest"))):
        return None
    if stage == "group" and WARM_START.exists():
        return None  # Whether it starts warm is not known yet.
    data, warm = {"scans": sum(ingested["scans"].values()), "lacks_boxes": not ingested["boxes"]}, read_warm_start()
    parts = seconds_by_part(params, Pace(**read_json(PACE) | data), warm.steps_share if warm else None)
    return f"This run has about {_spelt(sum(parts[each] for each in PARTS[PARTS.index(stage) :]))} left."


def _cost(pixel_share: float) -> float:
    """Of a step with this share of the pixels. A part of each step does not depend on them."""
    return 0.15 + 0.85 * pixel_share


def _pixels(detector: DetectorParams) -> int:
    return detector.batch_size * (detector.window_px or detector.max_side_px) ** 2


def _spelt(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    return f"{minutes / 60:.1f} hours" if minutes > 120 else f"{minutes} minute{'s' * (minutes > 1)}"
