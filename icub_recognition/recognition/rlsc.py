"""Regularised least-squares classification, with one-hot targets and an intercept."""

import io
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

_BLOCK = 256  # rows per update


def predict(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return rows @ weights[:, :-1].T + weights[:, -1]


class OnlineRLSC:
    """Equal to the batch solution after any order of adding and removing rows.

    It keeps (XᵀX + λI)⁻¹, so an update costs d² per row and nothing per row already learnt.
    """

    def __init__(self, size: int, ridge: float) -> None:
        self._ridge = ridge
        self._inverse: np.ndarray = np.eye(size + 1) / ridge
        self._weights = np.zeros((0, size + 1))
        self._classes: dict[int, int] = {}  # class → row of the weights

    def update(self, rows: np.ndarray, classes: Sequence[int], remove: bool = False) -> None:
        for new in sorted(set(classes) - self._classes.keys()):
            self._classes[new] = len(self._classes)
        if missing := len(self._classes) - len(self._weights):
            self._weights = np.pad(self._weights, ((0, missing), (0, 0)))
        for start in range(0, len(rows), _BLOCK):
            x = _with_intercept(rows[start : start + _BLOCK])
            errors = -self._weights @ x.T
            errors[[self._classes[c] for c in classes[start : start + _BLOCK]], range(len(x))] += 1
            spread = x @ self._inverse
            gain = np.linalg.solve(spread @ x.T + np.eye(len(x)) * (-1 if remove else 1), spread)
            self._weights += errors @ gain
            self._inverse -= spread.T @ gain

    def refit(self, blocks: Iterable[tuple[np.ndarray, Sequence[int]]]) -> None:
        """From these rows and classes alone. For many rows it is several times quicker."""
        gram = self._ridge * np.eye(len(self._inverse))
        sums: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(len(gram)))
        for rows, classes in blocks:
            x = _with_intercept(rows)
            gram += x.T @ x
            for one in set(classes):
                sums[one] += x[np.equal(classes, one)].sum(axis=0)
        self._classes = {c: row for row, c in enumerate(sorted(sums))}
        self._inverse = np.linalg.inv(gram)
        self._weights = np.array([sums[c] for c in self._classes]) @ self._inverse

    def keep_classes(self, classes: Sequence[int]) -> None:
        """Drops the others, whose rows must have been removed, and puts these in order."""
        if list(self._classes) != list(classes):
            self._weights = self._weights[[self._classes[c] for c in classes]]
            self._classes = {c: row for row, c in enumerate(classes)}

    def weights(self) -> np.ndarray:
        """Classes × (features + 1)."""
        return self._weights.astype(np.float32)

    def dump(self, **more: np.ndarray) -> bytes:
        file = io.BytesIO()
        classes = np.array(list(self._classes), int)
        np.savez(file, inverse=self._inverse, weights=self._weights, classes=classes, **more)  # type: ignore[arg-type]
        return file.getvalue()

    def load(self, data: bytes) -> dict[str, np.ndarray]:
        """Returns the further arrays that were dumped."""
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        self._inverse, self._weights = arrays.pop("inverse"), arrays.pop("weights")
        self._classes = {c: row for row, c in enumerate(arrays.pop("classes").tolist())}
        return arrays


def balanced_moments(groups: Sequence[np.ndarray]) -> np.ndarray | float:
    """The sum of each class's XᵀX / n, so classes can be added to it and taken from it."""
    if not groups:
        return 0.0
    counts = [len(group) for group in groups]
    rows = np.vstack(groups, dtype=float)
    rows /= np.sqrt(np.repeat(counts, counts))[:, None]
    return rows.T @ rows


def balanced_rlsc(
    groups: Sequence[np.ndarray], moments: np.ndarray | float, ridge: float
) -> np.ndarray:
    """Classes × (features + 1), for each class's rows. Each class counts alike, however many rows."""
    means = np.stack([group.mean(axis=0, dtype=float) for group in groups])
    centre = means.mean(axis=0)
    gram = moments - len(groups) * np.outer(centre, centre) + ridge * np.eye(len(centre))
    weights = np.linalg.solve(gram, (means - centre).T).T
    return np.c_[weights, -weights @ centre].astype(np.float32)


def _with_intercept(rows: np.ndarray) -> np.ndarray:
    return np.hstack([rows, np.ones((len(rows), 1))])
