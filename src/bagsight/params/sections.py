"""Every param, with its type, its default and the comment that params.yaml gets.

The defaults are the `cpu` preset.
"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Discriminator, Field, Tag, model_validator

from ..labels import class_name_for, clean_label
from ..sources import MODELLED, PASTED_SOURCES, REAL, SOURCES

PARAMS_FORMAT = 1
MAX_SCALE = 4.0
DEFAULT_TPR = 0.94
# They tell a param's two forms apart, and are no part of its key.
UNTOLD_TAGS = ("[one]", "[by class]")
IMAGENET, RANDOM = "imagenet", "random"


def _check_class_name(name: str) -> str:
    if not name or name != class_name_for(name):
        raise ValueError(
            f"the class {name!r} must be lower-case letters, digits and underscores; "
            f"keep {class_name_for(name) or 'threat'!r}, and merge the label into it if they differ by more than case"
        )
    return name


def _check_source(known: tuple[str, ...], name: str) -> str:
    if name not in known:
        raise ValueError(f"there is no source {name!r}; the sources are {', '.join(known)}")
    return name


def param(default: Any, comment: str | None = None, **limits: Any) -> Any:
    return Field(default, description=comment, **limits)


Label = Annotated[str, AfterValidator(clean_label)]
ClassName = Annotated[str, AfterValidator(_check_class_name)]
Source = Annotated[str, AfterValidator(partial(_check_source, SOURCES))]
PastedSource = Annotated[str, AfterValidator(partial(_check_source, PASTED_SOURCES))]
Share = Annotated[float, Field(ge=0, le=1)]
Target = Annotated[float, Field(gt=0, le=1)]
TargetTpr = Annotated[
    Annotated[Target, Tag(UNTOLD_TAGS[0])] | Annotated[dict[ClassName, Target], Tag(UNTOLD_TAGS[1])],
    Discriminator(lambda value: UNTOLD_TAGS[isinstance(value, dict)]),
]
Count = Annotated[int, Field(ge=0)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
PositiveInt = Annotated[int, Field(gt=0)]
PositiveFloat = Annotated[float, Field(gt=0)]
NonNegativeFloat = Annotated[float, Field(ge=0)]
Factor = Annotated[float, Field(ge=1, le=4)]
Decay = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class DataParams(Section):
    root: Path = param(Path("data"), "the folder of scans; any other than data/ is read in place")
    unlabelled: Literal["skip", "benign"] = param("skip", "or benign: take scans without a label file for benign")
    unreadable: Literal["stop", "skip"] = param("stop", "or skip: list broken files, and go on without them")
    sixray_subset: Literal[10, 100, 1000] | None = param(None, "10, 100 or 1000: only the scans on SIXray's lists")


class ClassParams(Section):
    keep: list[ClassName] = param(["gun", "knife", "wrench", "pliers", "scissors"], "the threats", min_length=1)
    merge: dict[Label, Label] = param({}, "label: class, such as {handgun: gun}")
    ignore: list[Label] = param([], "a scan with these alone is left out")
    harmless: list[Label] = param([], "a scan with these alone is benign")

    @property
    def labels(self) -> list[str]:
        return [*self.keep, *self.merge, *self.ignore, *self.harmless]

    @model_validator(mode="after")
    def _each_label_has_one_fate(self) -> Self:
        labels = self.labels
        if twice := sorted({label for label in labels if labels.count(label) > 1}):
            raise ValueError(f"listed more than once in keep, merge, ignore and harmless: {', '.join(twice)}")
        if lost := sorted(set(self.merge.values()) - set(self.keep)):
            raise ValueError(f"merge leads to classes that are not in keep: {', '.join(lost)}")
        return self


class SplitParams(Section):
    by: Literal["bag", "file", "given"] = param("bag", "`file` and `given` (the data's own split) leak bags")
    val: float = param(0.15, "the share for validation", gt=0, lt=0.5)
    test: float = param(0.15, "the share for the test", gt=0, lt=0.5)
    seed: Seed = param(0, "these three bear only on bags that split-ledger.json does not hold yet")


class ValidateParams(Section):
    max_threats_per_scan: PositiveInt = param(20, "a scan with more boxes stops the run")
    min_box_px: PositiveFloat = param(2.0, "a narrower or lower box stops the run")
    significance: float = param(0.0001, "how often chance alone may fail a comparison of distributions", gt=0, lt=1)
    tolerance: NonNegativeFloat = param(0.05, "the KL divergence that is allowed on top of chance")
    accept: list[str] = param([], "batches, splits or `synthetic`, whose differences only warn")


class ThresholdParams(Section):
    target_tpr: TargetTpr = param(
        DEFAULT_TPR, "the share of threat scans that should raise an alarm; or by class, such as {gun: 0.98}"
    )
    target_fpr: Annotated[float, Field(gt=0, lt=1)] | None = param(
        None, "the share of benign scans that may raise one; if given, it decides"
    )

    @property
    def class_tprs(self) -> dict[str, float]:
        return self.target_tpr if isinstance(self.target_tpr, dict) else {}

    @property
    def general_tpr(self) -> float:
        """For the classes that have no target of their own."""
        return DEFAULT_TPR if isinstance(self.target_tpr, dict) else self.target_tpr

    @property
    def least_tpr(self) -> float:
        """What all threat scans together must reach, however the classes are mixed."""
        return min([self.general_tpr, *self.class_tprs.values()])


class WarmStartParams(Section):
    enabled: bool = param(True, "false: always train from the backbone's first weights")
    steps_share: Target = param(0.1, "of detector.steps, at least; it grows with the share of new scans")
    new_class_share: Target = param(0.25, "the same, where there is a new class")
    rate_share: Target = param(0.3, "of detector.learning_rate")


class GateParams(Section):
    min_bags: Count = param(20, "threat bags that the test split must have; a false-alarm rate needs as many benign")
    max_tpr_shortfall: Share = param(0.0, "how far under its target the detection rate's interval may end")
    max_fpr: Share = param(0.3, "the highest false-alarm rate that a champion may have")
    max_stray: Share = param(0.5, "the highest share of threat scans with an alarm that touches no threat")
    max_false_boxes: NonNegativeFloat | None = param(2.0, "the most false boxes per scan; null: any number")
    min_class_tpr: Share = param(0.5, "the detection rate that each class with 10 test bags must reach")
    min_located: Share = param(0.3, "the share of boxes that must be located, in all and in each such class")
    min_map50: Share = param(0.3, "the lowest mAP50 that a champion may have")
    min_planted: Share = param(0.4, "the share of planted threats that must be located")
    min_planted_lead: Share = param(0.25, "by how much that share must exceed that of harmless plants marked")
    max_rate_loss: Share = param(0.05, "a greater loss to the champion in a rate vetoes, however few the bags")
    rate_noise: Share = param(0.04, "the standard deviation between seeds of a rate near 50%; a gain must exceed it")
    map50_noise: Share = param(0.02, "the same, of mAP50")


class ServingParams(Section):
    runtime: Literal["auto", "openvino", "pytorch"] = param(
        "auto", "openvino or pytorch; auto takes pytorch with a GPU"
    )
    max_loss: Share = param(0.01, "how much validation mAP50 or AUC a faster runtime may cost")


class ComputeParams(Section):
    checkpoint_seconds: NonNegativeFloat = param(30.0, "the most training that a kill loses")
    cache_gb: NonNegativeFloat = param(2.0, "memory for decoded scans, in each training process")
    per_scan: Literal["threads", "dask"] = param("threads", "or dask: one process for each core")
    training_processes: PositiveInt = param(1, "on this machine, such as one for each GPU")


class FindBoxesParams(Section):
    steps: PositiveInt = param(1800, "of the first detector; for half of them, it learns from photos alone")
    rounds: Count = param(6, "how often it then searches the scans, and learns from what it finds")
    sure_share: float = param(0.6, "of a class's training scans: the surest, which get boxes", gt=0, le=1)


class CutoutParams(Section):
    max_per_class: PositiveInt = param(1000, "boxes that are looked at")
    segmenter_px: Literal[64, 96, 128, 192] = param(96, "the side of what the network that finds masks sees")
    segmenter_channels: PositiveInt = param(16, "of its outermost block")
    segmenter_steps: PositiveInt = param(2000, "its training steps")


class GanParams(Section):
    channels: PositiveInt = param(16, "of the outermost block")
    learning_rate: PositiveFloat = param(0.0005, "Adam's")
    betas: tuple[Decay, Decay] = param((0.5, 0.999), "Adam's")
    augment: bool = param(True, "move and brighten what the discriminator sees")
    average_weights: bool = param(True, "take samples from a running average of the generator")
    shared: bool = param(True, "one GAN learns from all classes, so that a rare one gets threats too")
    min_cutouts: int = param(8, "with fewer to learn from, there is no such GAN", ge=4)


class DcganParams(GanParams):
    iterations: Count = param(0, "0: no DCGAN")
    batch_size: int = param(16, "cut-outs in an iteration", ge=2)
    size_px: Literal[32, 64, 128, 256] = param(64, "the side of a sample")
    latent: PositiveInt = param(64, "random values that a sample is made from")
    samples: PositiveInt = param(300, "threats to generate for each class")

    @property
    def is_off(self) -> bool:
        return not self.iterations


class CycleganParams(GanParams):
    iterations: Count | None = param(0, "0: no CycleGAN")
    epochs: Count | None = param(None, "in place of iterations")
    batch_size: PositiveInt = param(4, "photos in an iteration")
    size_px: int = param(160, "the side of a translation", ge=32, le=512, multiple_of=8)
    crop_px: Annotated[int, Field(ge=24, multiple_of=8)] | None = param(
        40, "train on squares of this size; null: on whole images"
    )
    outer_kernel_px: Literal[3, 5, 7] = param(3, "of the generators' first and last layer")
    residual_blocks: PositiveInt = param(3, "in each generator")
    cycle_weight: PositiveFloat = param(5.0, "of the loss for not coming back to the photo")
    least_squares: bool = param(True, "false: the paper's logarithmic loss")
    keep_outline: bool = param(True, "a translation fills its photo's outline, and draws nothing outside")
    min_photos: int = param(10, "a class with fewer usable objects in its photos gets no CycleGAN", ge=2)

    @property
    def is_off(self) -> bool:
        return not (self.iterations or self.epochs)

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if (self.iterations is None) == (self.epochs is None):
            raise ValueError("set one of iterations and epochs, and make the other null")
        if self.crop_px and self.crop_px > self.size_px:
            raise ValueError("crop_px must not be larger than size_px")
        return self


class QualityParams(Section):
    network: str = param("inception_v3.tv_in1k", "the timm model whose features FID and KID compare")
    weights: str = param(IMAGENET, "or a safetensors file, or random")
    size_px: int = param(299, "the side of what it sees", ge=80, le=600)
    samples: int = param(200, "the most of each kind that are compared", ge=4)


class SynthesisParams(Section):
    scans: Count = param(0, "0: no synthetic scans")
    sources: dict[Source, NonNegativeFloat] = param(dict.fromkeys(SOURCES, 1.0), "their weights")
    sampler: Literal["joint", "paper"] = param("joint", "or paper: its section 4.4, which mixes classes too often")
    harmless_per_scan: float = param(1.0, "objects that are projected the same way, without a label", ge=0, le=10)

    @model_validator(mode="after")
    def _some_source(self) -> Self:
        if not any(self.sources.values()):
            raise ValueError("give a source a weight above 0; for no synthetic scans, set scans to 0")
        return self


class PlantingParams(Section):
    threats: PositiveInt = param(130, "planted in each of the validation and the test split")
    aim: Share = param(0.5, "the study wants planted threats located to lead harmless plants marked by this")


class TuneParams(Section):
    trials: Count = param(0, "0: no study; an epoch has each synthetic scan once, and pastes are as given")
    max_ratio: PositiveFloat = param(1.0, "synthetic scans or, without any, pasted threats for each real scan")
    warmup_steps: Count = param(0, "on real scans; every trial starts from there")
    repeats: PositiveInt = param(1, "more seeds for ratio 0 and its best rival, to measure the noise")
    steps: PositiveInt = param(300, "of each trial")
    zoom: float = param(0.6, "of the detector's scale; coarser trials are quicker", ge=0.25, le=1)


class DetectorParams(Section):
    family: str = param("anchor_free", "the kind of network; or faster_rcnn")
    backbone: str = param("convnext_pico.d1_in1k", "a convolutional timm model, such as a ConvNeXt or a ResNet")
    weights: str = param(IMAGENET, "or a safetensors file of the backbone, or random")
    fpn_channels: PositiveInt = param(96, "of the features that boxes are found in")
    head_width: PositiveInt = param(256, "of the layers that classify a proposal")
    finest_stride: Literal[4, 8] = param(8, "pixels for each cell of the finest features")
    coarsest_stride: Literal[16, 32] = param(16, "the backbone is cut off there")
    anchor_px: PositiveInt = param(32, "faster_rcnn alone: on the finest stride; it doubles with each level")
    anchor_ratios: list[PositiveFloat] = param(
        [0.2, 0.5, 1.0, 2.0, 5.0], "faster_rcnn alone: height over width", min_length=1
    )
    proposals: PositiveInt = param(28, "regions of a window that the second stage trains on")
    threat_px: int = param(130, "scans are scaled so that the usual threat's box has this diagonal", ge=16)
    scale: Annotated[float, Field(gt=0, le=MAX_SCALE)] | None = param(None, "of every scan; null: as threat_px needs")
    max_side_px: int = param(1600, "a larger crop is looked at in overlapping tiles of this size", ge=64)
    views: Literal[1, 2, 3, 4] = param(1, "a scan is looked at from this many sides, and the results are averaged")
    window_px: Annotated[int, Field(ge=64)] | None = param(384, "train on squares of this size; null: on whole scans")
    mosaic: Literal[1, 4, 9] = param(4, "a window is made of pieces of this many scans")
    steps: PositiveInt | None = param(3600, "the length of training")
    epochs: PositiveInt | None = param(None, "in place of steps")
    batch_size: PositiveInt = param(8, "windows in a step")
    optimizer: Literal["muon", "adamw", "sgd"] = param("muon", "or adamw, or sgd")
    learning_rate: PositiveFloat = param(0.001, "at its highest")
    momentum: Decay = param(0.9, "for AdamW, its first beta")
    weight_decay: NonNegativeFloat = param(0.05, "of the trained weights")
    schedule: Literal["plateau", "cosine", "constant"] = param("plateau", "of the learning rate; or cosine, constant")
    freeze_batch_norm: bool = param(False, "in all of a pretrained backbone; it learns slower, but suits small batches")
    benign_share: Decay = param(0.3, "of the real scans in a batch")
    clear_parts: bool = param(True, "the threat-free parts of threat scans count among the benign ones")
    sample_by_bag: bool = param(True, "a bag that was scanned 40 times counts once")
    balance_classes: bool = param(True, "a bag with a rare class counts up to three times")
    flips: bool = param(True, "mirror the scans")
    turns: Literal["none", "quarter", "any"] = param("any", "turn the scans by any angle; or quarter, or none")
    scaling: tuple[PositiveFloat, PositiveFloat] = param((0.65, 1.55), "the least and the most that a scan is zoomed")
    stretch: Factor = param(1.3, "the most that a scan gets longer one way and shorter the other")
    thickness: Factor = param(1.4, "the most that its matter gets thicker or thinner")
    tint: Factor = param(1.12, "the same, in each colour channel alone")
    overlay_share: Share = param(0.35, "of the scans get a faint benign bag laid over them")
    mixup_share: Share = param(0.2, "of the scans get another scan's threat laid over them")
    pastes: dict[PastedSource, Annotated[float, Field(ge=0, le=10)]] = param(
        {REAL: 1.0, MODELLED: 1.0}, "threats that are pasted into a window, by source, with as many harmless objects"
    )
    closing_share: Share = param(0.25, "of the steps, at the end: only quarter turns, and half the overlays")
    mining_rounds: Count = param(3, "how often training looks for its false alarms, to learn from them")
    familiar_scans: int = param(1000, "training scans from which it learns which scans it cannot clear", ge=50)
    validations: PositiveInt = param(1, "checkpoints that validation chooses from")

    @property
    def pieces(self) -> int:
        """The scans in a window."""
        return self.mosaic if self.window_px else 1

    @property
    def examples_per_step(self) -> int:
        return self.batch_size * self.pieces

    def for_closing(self) -> Self:
        """A box that is turned by any angle is a guess, so training ends on boxes as they were drawn."""
        halved = {"overlay_share": self.overlay_share / 2, "mixup_share": self.mixup_share / 2}
        pastes = {source: count / 2 for source, count in self.pastes.items()}
        return self.with_quarter_turns().model_copy(update={**halved, "pastes": pastes})

    def with_quarter_turns(self) -> Self:
        return self.model_copy(update={"turns": self.turns.replace("any", "quarter")})

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("set one of steps and epochs, and make the other null")
        return self


class Params(Section):
    format: Literal[1] = param(PARAMS_FORMAT, "of this file")
    preset: str = param("cpu", "change it with `bagsight preset NAME`; it also gives the keys that are left out")
    seed: Seed = param(0, "of all training and synthesis")
    data: DataParams = param(DataParams(), "The scans.")
    classes: ClassParams = param(ClassParams(), "Each label in the data must stand in one of these four.")
    split: SplitParams = param(SplitParams(), "How bags are divided between training, validation and test.")
    validation: ValidateParams = param(ValidateParams(), "What the data is expected to look like.")
    threshold: ThresholdParams = param(ThresholdParams(), "The score from which a detection raises an alarm.")
    gate: GateParams = param(GateParams(), "What a model must reach to become the champion.")
    serving: ServingParams = param(ServingParams(), "What runs the model that ships.")
    compute: ComputeParams = param(ComputeParams(), "How the work is done. A change here reruns no stage.")
    warm_start: WarmStartParams = param(WarmStartParams(), "After new scans, training goes on from the champion.")
    find_boxes: FindBoxesParams = param(FindBoxesParams(), "Only for data that has class folders and no box.")
    cutouts: CutoutParams = param(CutoutParams(), "Threats that are cut out of the training scans.")
    dcgan: DcganParams = param(DcganParams(), "The GAN that generates new threats.")
    cyclegan: CycleganParams = param(CycleganParams(), "The GAN that translates camera photos into X-ray threats.")
    quality: QualityParams = param(QualityParams(), "How close the GANs' samples are to the real cut-outs.")
    synthesis: SynthesisParams = param(SynthesisParams(), "Benign training scans with threats projected into them.")
    planting: PlantingParams = param(PlantingParams(), "The test for blind spots.")
    tune: TuneParams = param(TuneParams(), "The study that chooses how much that is synthetic to train on.")
    detector: DetectorParams = param(DetectorParams(), "The detector's network and its training.")

    @model_validator(mode="after")
    def _targets_are_for_kept_classes(self) -> Self:
        if strangers := sorted(set(self.threshold.class_tprs) - set(self.classes.keep)):
            raise ValueError(f"threshold.target_tpr names {', '.join(strangers)}, which classes.keep does not have")
        return self
