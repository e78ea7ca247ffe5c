"""The automatic rule for the number of clusters; docs/choosing-k.md states it in words."""

import numpy as np
import pandas as pd

from spark_kmeans.choose.gaps import Gaps, find_gaps, measurements
from spark_kmeans.choose.silhouette import silhouettes
from spark_kmeans.sweep.geometry import cost, nearest
from spark_kmeans.sweep.reduce import coreset

SILHOUETTE_ROWS = 3_000
SMALLEST_SHARE = 0.02
LARGEST_SHARE = 0.85
SHARP_BEND = 2.5  # how many times more the k-th cluster gains than the next one
SHARP_FIRST_BEND = 5.0  # halving any long cloud gains much, so k = 2 has to show more


def choose_automatically(
    table: pd.DataFrame,
    points: np.ndarray,
    weights: np.ndarray,
    solutions: dict[int, np.ndarray],
    categories: list[slice],
    rng: np.random.Generator,
) -> tuple[list[int], str]:
    """Return every k above 1, best first, and the reason. `table` is the metrics, indexed by k."""
    assignments = {k: nearest(points, solutions[k]) for k in sorted(solutions) if k > 1}
    labels = {k: assignment[0] for k, assignment in assignments.items()}
    numbers = measurements(points, weights, categories, rng)
    gaps = {k: find_gaps(numbers, weights, labels[k]) for k in labels}
    rows, shares = coreset(weights, *assignments[max(labels)], SILHOUETTE_ROWS, rng)
    widths = silhouettes(numbers[rows], shares, [each[rows] for each in labels.values()]) @ shares
    by_silhouette = [list(labels)[i] for i in np.argsort(-widths, kind="stable")]

    best = by_silhouette[0]
    finer = _finest_separated(best, gaps)
    if finer > best:
        reason = f"With {finer} segments, distinct groups stay apart that fewer would merge."
        return _first(finer, by_silhouette), reason
    stands_out = f"With {best} segments, rows fit their own segment best compared with the next."
    if gaps[best].is_clear.any():
        return by_silhouette, stands_out

    usable = [k for k in labels if _is_usable(weights, labels[k])] or [min(labels)]
    total = cost(points, weights, (weights @ points / weights.sum())[None])
    bends = [k for k in _sharp_bends({1: total} | table.wcss.to_dict()) if k in usable]
    if bends:
        reason = f"Beyond {bends[-1]} segments, each further one improves the fit much less."
        return _first(bends[-1], by_silhouette), reason
    if best in usable and gaps[best].is_dip.any():
        return by_silhouette, stands_out
    elbow = table.is_elbow.idxmax() if table.is_elbow.any() else np.median(list(labels))
    ranked = sorted(labels, key=lambda k: (k not in usable, abs(k - elbow)))
    return ranked, f"No number stands out, and {ranked[0]} segments balance detail and simplicity."


def _finest_separated(k: int, gaps: dict[int, Gaps]) -> int:
    """Go up from k while that parts real groups: the silhouette overlooks close and small ones."""
    k = max([k, *(other for other in gaps if gaps[other].is_dip.all())])
    # A small group may get a centre only after large groups have been cut up.
    groups = {other: 1 + gaps[other].is_clear.sum() for other in gaps}
    most = max(groups, key=lambda other: groups[other])
    return most if groups[most] > k else k


def _sharp_bends(costs: dict[int, float]) -> list[int]:
    ks = list(costs)
    gains = -np.diff(list(costs.values())) / np.diff(ks)
    return [
        k
        for k, gain, following in zip(ks[1:], gains, gains[1:], strict=False)
        if gain > (SHARP_FIRST_BEND if k == 2 else SHARP_BEND) * following > 0
    ]


def _is_usable(weights: np.ndarray, labels: np.ndarray) -> bool:
    shares = np.bincount(labels, weights) / weights.sum()
    return shares.min() >= SMALLEST_SHARE and shares.max() <= LARGEST_SHARE


def _first(k: int, ranked: list[int]) -> list[int]:
    return [k, *(other for other in ranked if other != k)]
