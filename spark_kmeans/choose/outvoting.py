"""Find categories that have nothing to do with the rest, yet would decide the clusters.

Cutting every cluster on a coin toss lowers the cost too. Beside only a few numbers it can gain
more than parting two real segments, and then no k gives the real ones.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc
from sklearn.metrics import adjusted_rand_score

from spark_kmeans.choose.gaps import numeric_columns
from spark_kmeans.choose.indices import measure
from spark_kmeans.choose.rule import choose_k
from spark_kmeans.choose.verdict import judge
from spark_kmeans.sweep.geometry import cluster_means, nearest
from spark_kmeans.sweep.search import improve_sweep

QUIET_WEIGHT = 0.1
ROWS = 3_000

_CHANCE = 1e-4
_SAME_CLUSTERS = 0.95  # adjusted Rand index
_MOST_NUMBERS, _MOST_CLUSTERS, _MOST_CATEGORIES = 12, 30, 30  # more numbers are not outvoted


def outvoting_categories(
    points: np.ndarray, weights: np.ndarray, categories: list[slice], ks: Sequence[int], seed: int
) -> list[int]:
    """Return their positions, if the numbers alone show separate groups that they would undo."""
    numbers = np.ascontiguousarray(points[:, numeric_columns(points.shape[1], categories)])
    distinct = len(np.unique(numbers, axis=0))
    ks = [k for k in ks if 1 < k <= min(_MOST_CLUSTERS, distinct // 10)]
    if not (ks and numbers.shape[1] <= _MOST_NUMBERS and len(categories) <= _MOST_CATEGORIES):
        return []
    codes = [points[:, block].argmax(axis=1) for block in categories]
    halves = [(values > np.median(values)).astype(int) for values in numbers.T]
    unrelated = [
        i
        for i, own in enumerate(codes)
        if not any(_are_related(own, other) for other in (*halves, *codes[:i], *codes[i + 1 :]))
    ]
    if not unrelated:
        return []

    mean = np.average(numbers, axis=0, weights=weights)[None]
    solutions = improve_sweep(numbers, weights, ((k, mean) for k in ks), seed)
    metrics = measure(numbers, weights, solutions, seed)
    k = choose_k(metrics, numbers, weights, solutions, [], "auto", seed).k
    if judge(numbers, weights, solutions[k], [], seed).verdict != "natural":
        return []
    groups = nearest(numbers, solutions[k])[0]
    start = cluster_means(points, weights, groups, k)[0]
    with_categories = nearest(points, improve_sweep(points, weights, [(k, start)], seed)[k])[0]
    if adjusted_rand_score(groups, with_categories) >= _SAME_CLUSTERS:
        return []
    return [i for i in unrelated if not _are_related(codes[i], groups)]


def _are_related(first: np.ndarray, second: np.ndarray) -> bool:
    """Pearson's chi-squared test on two columns of codes."""
    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first, second), 1)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return freedom > 0 and chdtrc(freedom, np.sum((counts - expected) ** 2 / expected)) < _CHANCE
