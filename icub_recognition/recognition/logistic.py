"""Logistic regression, which fits every small model in this package."""

import numpy as np


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    return (1 + np.tanh(np.asarray(logits) / 2)) / 2


def logistic_regression(
    rows: np.ndarray, targets: np.ndarray, ridge: float, importance: np.ndarray | float = 1
) -> np.ndarray:
    """Newton's method. The ridge acts on standardised columns, so a constant one is nearly free."""
    weights, penalty = np.zeros(rows.shape[1]), np.diag(ridge * (rows.var(axis=0) + 1e-4))
    for _ in range(12):
        p = sigmoid(rows @ weights.astype(rows.dtype))
        gradient = rows.T @ (importance * (targets - p)) - penalty @ weights
        weights += np.linalg.solve((rows.T * (importance * p * (1 - p))) @ rows + penalty, gradient)
    return weights
