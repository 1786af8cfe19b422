"""Recall and precision of the boxes, where the labels have them."""

from collections.abc import Sequence
from dataclasses import dataclass

from icub_recognition.evaluation.spans import Span
from icub_recognition.views import Box

_HIT = 0.5  # IoU


@dataclass
class BoxScores:
    labelled: int = 0
    named: int = 0
    hits: int = 0
    iou_sum: float = 0

    def add(self, spans: Sequence[Span], said: Sequence[tuple[str, Box]]) -> bool:
        """Counts one frame. Returns False if a labelled box was not found."""
        truths = [(span.label, span.box) for span in spans if span.box and span.label]
        if not any(span.box for span in spans):
            return True
        unboxed = {span.label for span in spans if not span.box}
        said = [(label, box) for label, box in said if label not in unboxed]
        pairs = [
            (box.iou(truth), i, j)
            for i, (wanted, truth) in enumerate(truths)
            for j, (label, box) in enumerate(said)
            if label == wanted and box.iou(truth) >= _HIT
        ]
        matched: dict[int, int] = {}
        for iou, i, j in sorted(pairs, reverse=True):
            if i not in matched and j not in matched.values():
                matched[i], self.iou_sum = j, self.iou_sum + iou
        self.labelled, self.named = self.labelled + len(truths), self.named + len(said)
        self.hits += len(matched)
        return len(matched) == len(truths)

    def figures(self) -> dict[str, float | None] | None:
        if not self.labelled:
            return None
        return {
            "labelled": self.labelled,
            "named": self.named,
            "recall": self.hits / self.labelled,
            "precision": self.hits / self.named if self.named else None,
            "mean_iou": self.iou_sum / self.hits if self.hits else None,
        }
