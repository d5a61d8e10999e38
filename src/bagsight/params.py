"""params.yaml as typed models. An unknown key is an error."""

import difflib
import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from .errors import BagsightError, bullets

PARAMS_FILE = Path("params.yaml")
PARAMS_FORMAT = 1


def clean_label(label: str) -> str:
    """Case, spacing, and how accents or wide letters are encoded make no other label."""
    return " ".join(unicodedata.normalize("NFKC", label).split()).lower()


def class_name_for(label: str) -> str:
    """A class names a DVC stage, a folder and a metric, so it holds only letters, digits and underscores."""
    return re.sub(r"\W+", "_", clean_label(label)).strip("_")


def _check_class_name(name: str) -> str:
    if not name or name != class_name_for(name):
        raise ValueError(
            f"the class {name!r} must be lower-case letters, digits and underscores; "
            f"keep {class_name_for(name) or 'threat'!r}, and merge the label into it if they differ by more than case"
        )
    return name


Label = Annotated[str, AfterValidator(clean_label)]
ClassName = Annotated[str, AfterValidator(_check_class_name)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Positive = Annotated[int, Field(gt=0)]
Rate = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Betas = tuple[Annotated[float, Field(ge=0, lt=1)], Annotated[float, Field(ge=0, lt=1)]]
Source = Literal["real", "generated", "translated"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


Document = TypeVar("Document", bound=Section)


class DataParams(Section):
    root: Path
    unlabelled: Literal["skip", "benign"]
    unreadable: Literal["stop", "skip"]
    sixray_subset: Literal[10, 100, 1000] | None


class ClassParams(Section):
    keep: list[ClassName] = Field(min_length=1)
    merge: dict[Label, Label]
    ignore: list[Label]
    harmless: list[Label]

    @model_validator(mode="after")
    def _each_label_has_one_fate(self) -> Self:
        labels = [*self.keep, *self.merge, *self.ignore, *self.harmless]
        if twice := sorted({label for label in labels if labels.count(label) > 1}):
            raise ValueError(f"listed more than once in keep, merge, ignore and harmless: {', '.join(twice)}")
        if lost := sorted(set(self.merge.values()) - set(self.keep)):
            raise ValueError(f"merge leads to classes that are not in keep: {', '.join(lost)}")
        return self


class SplitParams(Section):
    by: Literal["bag", "file", "given"]
    val: float = Field(gt=0, lt=0.5)
    test: float = Field(gt=0, lt=0.5)
    seed: Seed


class ValidateParams(Section):
    max_threats_per_scan: Positive
    min_box_px: Rate
    significance: float = Field(gt=0, lt=1)
    tolerance: float = Field(ge=0)
    accept: list[str]


class CutoutParams(Section):
    max_per_class: Positive
    segmenter_px: Literal[64, 96, 128, 192]
    segmenter_channels: Positive
    segmenter_steps: Positive


class DcganParams(Section):
    size_px: Literal[32, 64, 128, 256]
    channels: Positive
    latent: Positive
    iterations: Count
    batch_size: int = Field(ge=2)
    learning_rate: Rate
    betas: Betas
    augment: bool
    average_weights: bool
    min_cutouts: int = Field(ge=4)
    samples: Positive


class CycleganParams(Section):
    size_px: int = Field(ge=32, le=512, multiple_of=8)
    crop_px: Annotated[int, Field(ge=24, multiple_of=8)] | None
    channels: Positive
    outer_kernel_px: Literal[3, 5, 7]
    residual_blocks: Positive
    iterations: Count | None
    epochs: Count | None
    batch_size: Positive
    learning_rate: Rate
    betas: Betas
    cycle_weight: Rate
    least_squares: bool
    augment: bool
    average_weights: bool
    keep_outline: bool
    min_photos: int = Field(ge=2)
    min_cutouts: int = Field(ge=4)

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if (self.iterations is None) == (self.epochs is None):
            raise ValueError("set one of iterations and epochs, and make the other null")
        if self.crop_px and self.crop_px > self.size_px:
            raise ValueError("crop_px must not be larger than size_px")
        return self


class QualityParams(Section):
    network: str
    weights: str
    size_px: int = Field(ge=80, le=600)
    samples: int = Field(ge=4)


class SynthesisParams(Section):
    scans: Count
    sources: dict[Source, Weight]
    sampler: Literal["joint", "paper"]
    harmless_per_scan: float = Field(ge=0, le=10)

    @model_validator(mode="after")
    def _some_source(self) -> Self:
        if not any(self.sources.values()):
            raise ValueError("give a source a weight above 0; for no synthetic scans, set scans to 0")
        return self


class TuneParams(Section):
    trials: Count
    max_ratio: Rate
    warmup_steps: Count
    repeats: Positive
    steps: Positive


class DetectorParams(Section):
    backbone: str
    weights: str
    fpn_channels: Positive
    head_width: Positive
    finest_stride: Literal[4, 8]
    coarsest_stride: Literal[16, 32]
    anchor_px: Positive
    anchor_ratios: list[Rate] = Field(min_length=1)
    proposals: Positive
    scale: float = Field(gt=0, le=4)
    max_side_px: int = Field(ge=64)
    views: Literal[1, 2, 3, 4]
    window_px: Annotated[int, Field(ge=64)] | None
    steps: Positive | None
    epochs: Positive | None
    batch_size: Positive
    optimizer: Literal["adamw", "sgd"]
    learning_rate: Rate
    momentum: float = Field(ge=0, lt=1)
    weight_decay: float = Field(ge=0)
    schedule: Literal["cosine", "constant"]
    benign_share: float = Field(ge=0, lt=1)
    sample_by_bag: bool
    balance_classes: bool
    flips: bool
    turns: Literal["none", "quarter", "any"]
    overlay_share: Share
    mining_rounds: Count
    scaling: tuple[Rate, Rate]
    validations: Positive

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("set one of steps and epochs, and make the other null")
        return self


class ThresholdParams(Section):
    target_tpr: float = Field(gt=0, le=1)


class GateParams(Section):
    max_fpr: Share
    min_planted: Share


class PlantingParams(Section):
    threats: Positive
    aim: Share


class ServingParams(Section):
    runtime: Literal["auto", "openvino", "pytorch"]
    max_loss: Share


class ComputeParams(Section):
    checkpoint_seconds: Weight
    cache_gb: Weight
    per_scan: Literal["threads", "dask"]
    training_processes: Positive


class Params(Section):
    format: Literal[1]
    preset: str
    seed: Seed
    data: DataParams
    classes: ClassParams
    split: SplitParams
    validation: ValidateParams
    cutouts: CutoutParams
    dcgan: DcganParams
    cyclegan: CycleganParams
    quality: QualityParams
    synthesis: SynthesisParams
    tune: TuneParams
    detector: DetectorParams
    threshold: ThresholdParams
    gate: GateParams
    planting: PlantingParams
    serving: ServingParams
    compute: ComputeParams


def load_params(path: Path = PARAMS_FILE) -> Params:
    return parse_params(read_yaml(path), path)


def read_yaml(path: Path) -> Any:
    """YAML 1.2 with its comments kept. DVC reads 1.2 as well, so `1e-3` is a number to both."""
    try:
        return YAML().load(path.read_bytes())
    except OSError as error:
        raise BagsightError(f"{path} cannot be opened: {error.strerror}.") from error
    except YAMLError as error:
        raise BagsightError(f"{path} is not valid YAML: {error}") from error


def parse_params(document: Any, path: Path) -> Params:
    return parse_document(Params, document, path)


def parse_document(model: type[Document], document: Any, path: Path) -> Document:
    if isinstance(document, dict) and isinstance(document.get("format"), int) and document["format"] > PARAMS_FORMAT:
        raise BagsightError(f"{path} has format {document['format']}, which needs a newer bagsight.")
    try:
        return model.model_validate(document)
    except ValidationError as error:
        faults = [_describe(model, each["loc"], each["type"], each["msg"], each["input"]) for each in error.errors()]
        raise BagsightError(f"{path} has mistakes:\n{bullets(faults)}") from error


def _describe(model: type[Section], location: tuple[int | str, ...], kind: str, message: str, value: object) -> str:
    key = ".".join(map(str, location)) or "the file"
    if kind == "extra_forbidden":
        section: Any = model.model_fields[str(location[0])].annotation if len(location) > 1 else model
        close = difflib.get_close_matches(str(location[-1]), list(section.model_fields), n=1)
        return f"{key} is not a param" + (f"; did you mean {close[0]}?" if close else "")
    if kind == "missing":
        return f"{key} is missing"
    if kind == "value_error":
        return f"{key}: {message.removeprefix('Value error, ')}"
    return f"{key}: {message}, not {value!r}"
