"""Lloyd's algorithm, run by scikit-learn."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from spark_kmeans.sweep.geometry import cluster_means, nearest, squared_distances

BORDER_SHARE = 0.12
BORDER_MIN_ROWS = 1_000
MAX_ROUNDS = 200
ITERATIONS_PER_ROUND = 30


@dataclass(frozen=True)
class Fit:
    centres: np.ndarray  # (k, d)
    labels: np.ndarray  # (n,)
    cost: float


def lloyd(points: np.ndarray, weights: np.ndarray, centres: np.ndarray, iterations: int) -> Fit:
    """Iterate from `centres` until no row moves, or `iterations` times."""
    model = KMeans(len(centres), init=centres, n_init=1, max_iter=iterations, tol=0)
    model.fit(points, sample_weight=weights)
    return Fit(model.cluster_centers_, model.labels_, model.inertia_)


def assign(points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> Fit:
    """Label the rows and leave the centres where they are."""
    labels, squares = nearest(points, centres)
    return Fit(centres, labels, float(weights @ squares))


def converge(points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> Fit:
    """Iterate until every centre owns rows and is their mean. The cost never rises.

    Most of Lloyd's iterations move only a few rows near the borders. So each round hands
    scikit-learn just those rows, and the interior of each cluster as one heavy row.
    """
    k = len(centres)
    border_rows = max(int(BORDER_SHARE * len(points)), BORDER_MIN_ROWS, k)
    best = None
    for _ in range(MAX_ROUNDS):
        labels, squares, margins = _label_with_margins(points, centres)
        fit = Fit(centres, labels, float(weights @ squares))
        empty = np.flatnonzero(np.bincount(labels, minlength=k) == 0)
        if len(empty) and squares.any():
            centres = centres.copy()
            centres[empty[0]] = points[np.argmax(weights * squares)]
            continue
        if best is not None and fit.cost >= best.cost:
            break
        best = fit
        on_border = np.zeros(len(points), dtype=bool)
        on_border[np.argpartition(margins, min(border_rows, len(points)) - 1)[:border_rows]] = True
        # The border rows go to a spare cluster, which saves copying all the others.
        cores, masses = cluster_means(points, weights, np.where(on_border, k, labels), k + 1)
        filled = np.flatnonzero(masses[:k])
        centres = lloyd(
            np.vstack([points[on_border], cores[filled]]),
            np.concatenate([weights[on_border], masses[filled]]),
            centres,
            ITERATIONS_PER_ROUND,
        ).centres
    return best or fit


def _label_with_margins(
    points: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return labels, squared distances, and how much farther the second centre is."""
    squares = squared_distances(points, centres)
    labels, first = squares.argmin(axis=1), squares.min(axis=1)
    squares[np.arange(len(points)), labels] = np.inf
    return labels, first, squares.min(axis=1) - first
