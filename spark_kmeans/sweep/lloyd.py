"""Lloyd's algorithm, run by scikit-learn."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from spark_kmeans.sweep.geometry import (
    blocks,
    cluster_means,
    nearest,
    own_squares,
    squared_distances,
)

BORDER_SHARE = 0.12
BORDER_MIN_ROWS = 1_000
CONVERGED = 1e-18  # share of the cost; the centres are then right to nine digits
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
    """Iterate until every centre owns rows and is their mean. The cost never rises."""
    k = len(centres)
    fit, margins = _assign_with_margins(points, weights, centres)
    for _ in range(MAX_ROUNDS + k):
        means, masses = cluster_means(points, weights, fit.labels, k)
        if not masses.all():
            errors = weights * own_squares(points, fit.centres, fit.labels)
            if not errors.any():
                break
            centres = fit.centres.copy()
            centres[masses.argmin()] = points[errors.argmax()]
            fit, margins = _assign_with_margins(points, weights, centres)
            continue
        # Moving each centre to its mean would lower the cost by exactly this much.
        if masses @ np.square(means - fit.centres).sum(axis=1) <= CONVERGED * fit.cost:
            break
        # scikit-learn's distances fail when clusters are a billion times farther apart than wide.
        # The means themselves are then the way forward.
        for centres in _iterate_on_borders(points, weights, fit, margins), means:
            trial, margins = _assign_with_margins(points, weights, centres)
            if trial.cost < fit.cost:
                break
        else:
            break
        fit = trial
    return fit


def _iterate_on_borders(
    points: np.ndarray, weights: np.ndarray, fit: Fit, margins: np.ndarray
) -> np.ndarray:
    """Run Lloyd on the rows near a border, with each cluster's interior as one heavy row.

    Late iterations move only those rows, so this does their work at a fraction of the price.
    """
    k = len(fit.centres)
    count = min(max(int(BORDER_SHARE * len(points)), BORDER_MIN_ROWS, k), len(points))
    on_border = np.zeros(len(points), dtype=bool)
    on_border[np.argpartition(margins, count - 1)[:count]] = True
    # The border rows go to a spare cluster, which saves copying all the others.
    cores, masses = cluster_means(points, weights, np.where(on_border, k, fit.labels), k + 1)
    filled = np.flatnonzero(masses[:k])
    return lloyd(
        np.vstack([points[on_border], cores[filled]]),
        np.concatenate([weights[on_border], masses[filled]]),
        fit.centres,
        ITERATIONS_PER_ROUND,
    ).centres


def _assign_with_margins(
    points: np.ndarray, weights: np.ndarray, centres: np.ndarray
) -> tuple[Fit, np.ndarray]:
    """Also return how much farther each row's second centre is, in squared distance."""
    labels = np.empty(len(points), dtype=np.intp)
    first, second = np.empty((2, len(points)))
    for rows in blocks(len(points), len(centres)):
        squares = squared_distances(points[rows], centres)
        labels[rows], first[rows] = squares.argmin(axis=1), squares.min(axis=1)
        squares[np.arange(len(squares)), labels[rows]] = np.inf
        second[rows] = squares.min(axis=1)
    return Fit(centres, labels, float(weights @ first)), second - first
