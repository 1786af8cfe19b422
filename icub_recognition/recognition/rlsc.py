"""Regularised least-squares classification (RLSC), with one-hot targets and an intercept.

Weights have the shape (classes, features + 1), with the intercept last.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


def predict(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return rows @ weights[:, :-1].T + weights[:, -1]


@dataclass
class RowSums:
    """XᵀX and XᵀY of a set of rows, which is all that the RLSC needs to know of them.

    The weights are solved afresh from these sums. Updating an inverse would be quicker, but each
    removal multiplies its rounding error, while the error of a sum stays negligible.
    """

    gram: np.ndarray
    by_class: dict[int, np.ndarray]

    @classmethod
    def empty(cls, features: int) -> "RowSums":
        return cls(np.zeros((features + 1, features + 1)), {})

    def add(self, rows: np.ndarray, classes: Sequence[int]) -> None:
        x = _with_intercept(rows)
        self.gram += x.T @ x
        for one in set(classes):
            self.by_class[one] = self.by_class.get(one, 0) + x[np.equal(classes, one)].sum(axis=0)

    def remove(self, rows: np.ndarray, classes: Sequence[int]) -> None:
        x = _with_intercept(rows)
        self.gram -= x.T @ x
        for one in set(classes):
            self.by_class[one] -= x[np.equal(classes, one)].sum(axis=0)
            if not self.by_class[one][-1]:  # the sum of the intercept counts the rows
                del self.by_class[one]

    def solve(self, order: Sequence[int], ridge: float) -> np.ndarray:
        """Returns the weights of the classes in `order`."""
        targets = np.array([self.by_class[one] for one in order])
        return _solve_ridge(self.gram.copy(), targets.T, ridge).T.astype(np.float32)


def solve_dual(
    rows: np.ndarray, classes: Sequence[int], order: Sequence[int], ridge: float
) -> np.ndarray:
    """Returns the same weights as `RowSums.solve`, more quickly when there are few rows."""
    x = _with_intercept(rows)
    coefficients = _solve_ridge(x @ x.T, np.equal.outer(classes, order), ridge)
    return (coefficients.T @ x).astype(np.float32)


def balanced_moments(groups: Sequence[np.ndarray]) -> np.ndarray | float:
    """Returns the sum of each class's XᵀX / n, which can be updated one class at a time."""
    if not groups:
        return 0.0
    counts = [len(group) for group in groups]
    rows = np.vstack(groups, dtype=float)
    rows /= np.sqrt(np.repeat(counts, counts))[:, None]
    return rows.T @ rows


def balanced_rlsc(
    groups: Sequence[np.ndarray], moments: np.ndarray | float, ridge: float
) -> np.ndarray:
    """Returns weights for which every class counts equally, however many rows it has."""
    means = np.stack([group.mean(axis=0, dtype=float) for group in groups])
    centre = means.mean(axis=0)
    gram = moments - len(groups) * np.outer(centre, centre) + ridge * np.eye(len(centre))
    weights = np.linalg.solve(gram, (means - centre).T).T
    return np.c_[weights, -weights @ centre].astype(np.float32)


def _with_intercept(rows: np.ndarray) -> np.ndarray:
    return np.hstack([rows, np.ones((len(rows), 1))])


def _solve_ridge(matrix: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
    """Overwrites the diagonal of `matrix`."""
    matrix[np.diag_indices_from(matrix)] += ridge
    return np.linalg.solve(matrix, targets)
