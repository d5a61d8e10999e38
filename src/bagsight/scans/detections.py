"""What a detector finds in one scan. The same type runs from the network to the HTTP reply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# A scan that the model cannot judge has a row for each reason: this and the reason as its label, and a score of 1.
CANNOT_CLEAR = "cannot-clear:"


def raised(scores: Any, factors: Any) -> Any:
    """Scores whose odds are so many times higher. They keep their order, and stay between 0 and 1."""
    return scores * factors / (1 + scores * (factors - 1))


@dataclass(frozen=True, eq=False)
class Detections:
    """One row for each object, best first. Before them stand any rows of CANNOT_CLEAR."""

    xyxy: np.ndarray
    scores: np.ndarray
    labels: np.ndarray  # the classes' names

    def __post_init__(self) -> None:
        count, shapes = len(self.scores), (self.xyxy.shape, self.scores.shape, self.labels.shape)
        if shapes != ((count, 4), (count,), (count,)):
            raise ValueError(f"Boxes, scores and labels must have the shapes (n, 4), (n,) and (n,), not {shapes}.")

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[tuple[str, float, list[float]]]:
        """Each object's label, score and box."""
        return zip(self.labels.tolist(), self.scores.tolist(), self.xyxy.tolist(), strict=True)

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[str, float, Any]]) -> "Detections":
        labels, scores, boxes = zip(*rows, strict=True) if rows else ((), (), ())
        return cls(np.array(boxes, float).reshape(-1, 4), np.array(scores, float), np.array(labels, str))

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("xyxy", "scores", "labels")))

    def where(self, chosen: np.ndarray) -> "Detections":
        return Detections(self.xyxy[chosen], self.scores[chosen], self.labels[chosen])

    def rescored(self, class_odds: Mapping[str, float]) -> "Detections":
        scores = raised(self.scores, np.array([class_odds.get(label, 1) for label in self.labels]))
        return Detections(self.xyxy, scores, self.labels).where(np.argsort(-scores, kind="stable"))

    def objects(self) -> "Detections":
        """What the network found."""
        return self.where(np.array([not label.startswith(CANNOT_CLEAR) for label in self.labels], bool))

    @classmethod
    def from_prediction(cls, prediction: dict[str, Any]) -> "Detections":
        # A model that was logged before there were such checks replies without `regions`.
        rows = [(CANNOT_CLEAR + each["reason"], 1.0, each["box"]) for each in prediction.get("regions", [])]
        return cls.from_rows(rows + [(each["label"], each["score"], each["box"]) for each in prediction["threats"]])

    def as_prediction(self, threshold: float) -> dict[str, Any]:
        """The reply of the server, and of `predict --json`."""
        found = self.objects()
        threats = [{"label": label, "score": score, "box": box} for label, score, box in found if score >= threshold]
        regions = [
            {"reason": label.removeprefix(CANNOT_CLEAR), "box": box}
            for label, _, box in self
            if label.startswith(CANNOT_CLEAR)
        ]
        return {
            "alarm": bool(threats or regions),
            "score": float(found.scores.max(initial=0)),
            "threats": threats,
            "cannot_clear": list(dict.fromkeys(region["reason"] for region in regions)),
            "regions": regions,
        }
