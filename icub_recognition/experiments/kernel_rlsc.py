"""The paper's classifier: RLSC with a Gaussian kernel and Nyström subsampling."""

from collections.abc import Iterator

import numpy as np

MOST_CENTRES = 15_000
_WIDTHS = (0.5, 1.0, 2.0)  # σ, in units of the median distance between examples
_RIDGES = (1e-3, 1e-2, 1e-1, 1.0)
_BLOCK = 2048


class KernelRLSC:
    """σ and λ are those that do best on the validation data."""

    def __init__(
        self,
        rows: np.ndarray,
        classes: np.ndarray,
        validation: tuple[np.ndarray, np.ndarray],
        centres: int = MOST_CENTRES,
    ) -> None:
        chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[:centres])
        self._centres = rows[chosen].astype(np.float32)
        some = self._centres[:: len(chosen) // 500 + 1]
        distance = float(np.sqrt(np.median(_squared_distances(some, some)))) or 1.0
        targets, best = np.eye(classes.max() + 1)[classes], -1.0
        for sigma in distance * np.array(_WIDTHS):
            held_out = list(self._kernels(validation[0], sigma))
            for ridge, weights in self._solutions(rows, targets, sigma):
                accuracy = np.mean(
                    np.concatenate([(k @ weights).argmax(1) for k in held_out]) == validation[1]
                )
                if accuracy > best:
                    best, self.sigma, self.ridge, self._weights = accuracy, sigma, ridge, weights

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [(k @ self._weights).argmax(1) for k in self._kernels(rows, self.sigma)]
        )

    def _solutions(self, rows: np.ndarray, targets: np.ndarray, sigma: float) -> Iterator[tuple]:
        among_centres = np.vstack(list(self._kernels(self._centres, sigma)), dtype=float)
        identity = np.eye(len(among_centres))
        if len(rows) == len(self._centres):  # nothing is left out, so the plain form serves
            gram, moments, penalty = among_centres, targets, identity
        else:
            gram, moments, penalty = (
                0 * identity,
                np.zeros((len(identity), targets.shape[1])),
                among_centres + 1e-5 * identity,
            )
            for start, kernel in zip(
                range(0, len(rows), _BLOCK), self._kernels(rows, sigma), strict=True
            ):
                kernel = kernel.astype(float)
                gram += kernel.T @ kernel
                moments += kernel.T @ targets[start : start + _BLOCK]
        return ((ridge, np.linalg.solve(gram + ridge * penalty, moments)) for ridge in _RIDGES)

    def _kernels(self, rows: np.ndarray, sigma: float) -> Iterator[np.ndarray]:
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK].astype(np.float32)
            yield np.exp(_squared_distances(block, self._centres) / np.float32(-2 * sigma**2))


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T, 0)
