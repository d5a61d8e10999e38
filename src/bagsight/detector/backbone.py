"""The timm model that a network takes its features from."""

from typing import Any

import timm
import torch
from timm.layers import GELU
from torch import nn

from ..errors import BagsightError
from .spec import PAD_TO_PX, DetectorSpec


class _Gelu(nn.Module):
    """The same values. On a CPU, PyTorch takes twice as long for a tensor whose last axis is not its innermost."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if torch.compiler.is_exporting() or features.is_contiguous():
            return nn.functional.gelu(features)
        return nn.functional.gelu(features.movedim(1, -1)).movedim(-1, 1)


def create_body(spec: DetectorSpec, **options: Any) -> Any:
    """The backbone without its layers past the coarsest stride. `options` go to timm."""
    if not timm.is_model(spec.backbone) and ":" not in spec.backbone:
        raise BagsightError(f"detector.backbone: timm has no backbone {spec.backbone!r}.")
    try:
        with torch.device("meta"):
            whole: Any = timm.create_model(spec.backbone, features_only=True)
    except Exception as error:  # Each model fails in its own way.
        raise _unsuitable(spec, f"timm gives no feature maps of it ({error})") from error
    strides = [stride for stride in whole.feature_info.reduction() if stride <= spec.coarsest_stride]
    if [stride for stride in strides if stride >= 4] != [s for s in (4, 8, 16, 32) if s <= spec.coarsest_stride]:
        raise _unsuitable(spec, f"its feature maps have the strides {whole.feature_info.reduction()}")
    body = timm.create_model(spec.backbone, features_only=True, out_indices=list(range(len(strides))), **options)
    for name in [name for name, layer in body.named_modules() if isinstance(layer, GELU)]:
        body.set_submodule(name, _Gelu())
    return body


@torch.no_grad()
def require_any_size(body: Any, spec: DetectorSpec) -> None:
    """Scans come in every size, and most transformers take only one."""
    try:
        channels = [level.shape[1] for level in body.eval()(torch.zeros(1, 3, 3 * PAD_TO_PX, 5 * PAD_TO_PX))]
    except Exception as error:  # The same.
        raise _unsuitable(spec, f"it does not take scans of any size ({error})") from error
    finally:
        body.train()
    if channels != body.feature_info.channels():
        raise _unsuitable(spec, "its feature maps have their channels last")


def _unsuitable(spec: DetectorSpec, cause: str) -> BagsightError:
    return BagsightError(
        f"detector.backbone: {spec.backbone} cannot be used, since {cause}. "
        "Choose a convolutional one, such as a ConvNeXt, ResNet, EfficientNet or MobileNet."
    )
