"""The automatic rule for the number of clusters."""

import numpy as np
import pandas as pd

from spark_kmeans.choose.gaps import find_gaps, measurements
from spark_kmeans.sweep.geometry import cluster_means, nearest

SMALLEST_SHARE = 0.02
LARGEST_SHARE = 0.85


def rank_automatically(
    table: pd.DataFrame,
    points: np.ndarray,
    weights: np.ndarray,
    solutions: dict[int, np.ndarray],
    categories: list[slice],
    rng: np.random.Generator,
) -> tuple[list[int], str]:
    """Return every k above 1, best first, and the reason for the first."""
    numbers = measurements(points, weights, categories, rng)
    labels = {k: nearest(points, solutions[k])[0] for k in sorted(solutions) if k > 1}
    ks = list(labels)
    groups = {k: find_gaps(numbers, weights, labels[k]).groups for k in ks}
    ratio = {k: _variance_ratio(numbers, weights, labels[k], k) for k in ks}
    by_ratio = sorted(ks, key=lambda k: -ratio[k])
    by_groups = sorted(ks, key=lambda k: -groups[k])
    if groups[by_groups[0]] > by_ratio[0]:
        return by_groups, f"{by_groups[0]} segments bring out the most separate groups."
    if groups[by_ratio[0]] > 1:
        return by_ratio, f"{by_ratio[0]} segments are the most distinct for their number."
    elbow = table.is_elbow.idxmax()
    ranked = sorted(ks, key=lambda k: (not _is_usable(weights, labels[k]), abs(k - elbow)))
    return ranked, f"No number stands out; {ranked[0]} segments balance detail and size."


def _variance_ratio(points: np.ndarray, weights: np.ndarray, labels: np.ndarray, k: int) -> float:
    means, masses = cluster_means(points, weights, labels, k)
    between = masses @ np.square(means).sum(axis=1)
    within = weights @ np.einsum("ij,ij->i", points, points) - between
    return between * (weights.sum() - k) / (k - 1) / within if within > 0 else 0


def _is_usable(weights: np.ndarray, labels: np.ndarray) -> bool:
    shares = np.bincount(labels, weights) / weights.sum()
    return shares.min() >= SMALLEST_SHARE and shares.max() <= LARGEST_SHARE
