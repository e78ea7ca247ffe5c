"""The table of indices that compares the k of a sweep."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from spark_kmeans.choose import stability
from spark_kmeans.choose.elbow import find_elbow
from spark_kmeans.choose.silhouette import silhouettes
from spark_kmeans.sweep.geometry import cluster_means, nearest, own_squares
from spark_kmeans.sweep.reduce import coreset, narrow
from spark_kmeans.sweep.runtime import single_threaded

EXACT_SILHOUETTE_ROWS = 7_500
SAMPLED_SILHOUETTE_ROWS = 3_000
RESAMPLES_PER_K = 8


@single_threaded()
def measure(
    points: np.ndarray, weights: np.ndarray, solutions: dict[int, np.ndarray], seed: int
) -> pd.DataFrame:
    """Return one row per k, in rising k. An index is NaN where it is undefined."""
    rng = np.random.default_rng(seed)
    ks = sorted(solutions)
    assignments = [nearest(points, solutions[k]) for k in ks]
    labellings = [labels for labels, _ in assignments]
    wcss = np.array([(weights * squares).sum() for _, squares in assignments])
    ratios = np.array([_scatter_indices(points, weights, labels) for labels in labellings])

    # The finest clustering guides both samples, so that they hold the small clusters of any k.
    size = len(points) if len(points) <= EXACT_SILHOUETTE_ROWS else SAMPLED_SILHOUETTE_ROWS
    rows, shares = coreset(weights, *assignments[-1], size, rng)
    widths = silhouettes(points[rows], shares, [labels[rows] for labels in labellings])
    silhouette = widths @ shares / shares.sum()

    rows, shares = coreset(weights, *assignments[-1], stability.rows_needed(ks[-1]), rng)
    few = narrow(points[rows], shares, max(stability.COLUMNS, ks[-1]), rng)
    jaccards = [
        np.nanmean(stability.bootstrap_jaccard(few, shares, labels[rows], k, RESAMPLES_PER_K, rng))
        for k, labels in zip(ks, labellings, strict=True)
    ]

    is_defined = [1 < len(np.unique(labels)) < len(points) for labels in labellings]
    elbow = find_elbow(np.array(ks), wcss)
    return pd.DataFrame(
        {
            "k": ks,
            "wcss": wcss,
            "distortion": wcss / weights.sum(),
            "silhouette_euclidean": np.where(is_defined, silhouette, np.nan),
            "calinski_harabasz": np.where(is_defined, ratios[:, 0], np.nan),
            "davies_bouldin": np.where(is_defined, ratios[:, 1], np.nan),
            "stability": np.where(is_defined, jaccards, np.nan),
            "is_elbow": [k == elbow for k in ks],
        }
    )


def _scatter_indices(
    points: np.ndarray, weights: np.ndarray, labels: np.ndarray
) -> tuple[float, float]:
    """Return Calinski-Harabasz and Davies-Bouldin, a row counting as often as its weight."""
    present, labels = np.unique(labels, return_inverse=True)
    k, total = len(present), weights.sum()
    if k == 1:
        return np.nan, np.nan
    means, masses = cluster_means(points, weights, labels, k)
    squares = own_squares(points, means, labels)
    within = weights @ squares
    between = masses @ np.square(means - masses @ means / total).sum(axis=1)
    # With no scatter at all, scikit-learn's convention is 1.
    calinski_harabasz = between * (total - k) / (within * (k - 1)) if within else 1.0

    radii = np.bincount(labels, weights * np.sqrt(squares)) / masses
    apart = cdist(means, means)
    apart[apart == 0] = np.inf
    return calinski_harabasz, (np.add.outer(radii, radii) / apart).max(axis=1).mean()
