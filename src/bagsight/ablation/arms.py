"""The ablation's arms: the paper's eight (section 5.2), and three controls."""

from dataclasses import dataclass

from ..detector.data.mix import Mix
from ..params.sections import DetectorParams

DEFAULT = "default"
PAPERS_SCALING = (0.8, 1.25)
# A first stage with anchors is a weak one, so its second needs this many regions to choose from.
FEWEST_PROPOSALS = 64


@dataclass(frozen=True)
class Arm:
    title: str
    # What joins the real threat scans: sources of synthetic scans, or benign scans as they are.
    sources: tuple[str, ...] = ()
    benign: bool = False
    transformed: bool = False

    def recipe(self, ours: DetectorParams, ratio: float) -> tuple[DetectorParams, Mix]:
        """Our backbone and optimizer, with the arm's data and nothing else."""
        changes = {
            "proposals": max(ours.proposals, FEWEST_PROPOSALS),
            "mosaic": 1,
            "clear_parts": False,
            **dict.fromkeys(["stretch", "thickness", "tint"], 1.0),
            "mixup_share": 0.0,
            "pastes": {},
            "flips": self.transformed,
            "scaling": PAPERS_SCALING if self.transformed else (1.0, 1.0),
            "views": 1,
            "mining_rounds": 0,
            "turns": "none",
            "overlay_share": 0.0,
            "benign_share": ratio / (1 + ratio) if self.benign else 0.0,
        }
        shares = {source: 1 / len(self.sources) for source in self.sources}
        return ours.model_copy(update=changes), Mix(ratio if shares else 0.0, shares)


ARMS = {
    "base": Arm("Base"),
    "transf": Arm("Transf", transformed=True),
    "transl": Arm("Transl", ("translated",)),
    "gen": Arm("Gen", ("generated",)),
    "gen_transl": Arm("Gen + Transl", ("generated", "translated")),
    "transl_transf": Arm("Transl + Transf", ("translated",), transformed=True),
    "gen_transf": Arm("Gen + Transf", ("generated",), transformed=True),
    "gen_transl_transf": Arm("Gen + Transl + Transf", ("generated", "translated"), transformed=True),
    # Each control takes the place of Gen in the paper's best arm.
    "benign": Arm("Benign + Transf", benign=True, transformed=True),
    "real": Arm("Real cut-outs + Transf", ("real",), transformed=True),
    DEFAULT: Arm("Default"),
}
# What the controls are there to answer. Every arm is also compared with Base.
CONTRASTS = [("gen_transf", other) for other in ("transf", "benign", "real")] + [(DEFAULT, "gen_transf")]
