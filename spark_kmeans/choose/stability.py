"""How well each cluster survives resampling: Hennig's bootstrap Jaccard index."""

import numpy as np

from spark_kmeans.sweep.geometry import nearest
from spark_kmeans.sweep.lloyd import lloyd
from spark_kmeans.sweep.reduce import coreset, narrow
from spark_kmeans.sweep.runtime import single_threaded

RESAMPLES = 20
ROWS = 2_000
ROWS_PER_CLUSTER = 50
COLUMNS = 40
ITERATIONS = 12
ROWS_PER_START = 3
NOT_DRAWN = 1e-9  # the weight of a row outside a resample: it gets a label but has no pull


@single_threaded()
def cluster_stability(
    points: np.ndarray, weights: np.ndarray, centres: np.ndarray, seed: int
) -> np.ndarray:
    """Return (k,) values from 0 to 1; NaN for a cluster without rows."""
    rng = np.random.default_rng(seed)
    labels, squares = nearest(points, centres)
    rows, weights = coreset(weights, labels, squares, rows_needed(len(centres)), rng)
    points = narrow(points[rows], weights, max(COLUMNS, len(centres)), rng)
    return bootstrap_jaccard(points, weights, labels[rows], len(centres), RESAMPLES, rng)


def rows_needed(k: int) -> int:
    return max(ROWS, ROWS_PER_CLUSTER * k)


def bootstrap_jaccard(
    points: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    k: int,
    resamples: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return each cluster's mean overlap with its best match among the refitted clusters."""
    present, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    n, found = len(points), len(present)
    by_cluster, firsts = np.argsort(labels, kind="stable"), np.cumsum(sizes) - sizes
    scores = np.zeros(found)
    for _ in range(resamples):
        # From the old centres even a slice of noise would stay put, and from scratch real clusters
        # would be blamed for poor starts. A few random members of each cluster avoid both.
        members = by_cluster[firsts + rng.integers(sizes, size=(ROWS_PER_START, found))]
        draws = np.bincount(rng.integers(n, size=n), minlength=n) + NOT_DRAWN
        refitted = lloyd(points, weights * draws, points[members].mean(axis=0), ITERATIONS).labels
        shared = np.bincount(labels * found + refitted, weights, found**2).reshape(found, found)
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        scores += (shared / either).max(axis=1)
    result = np.full(k, np.nan)
    result[present] = np.minimum(scores / resamples, 1)
    return result
