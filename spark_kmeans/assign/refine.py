"""Lloyd rounds over all rows, for when the sample is too small to place the centres well."""

import numpy as np
from pyspark.sql import DataFrame

from spark_kmeans.assign.label import located
from spark_kmeans.assign.tally import tally
from spark_kmeans.expressions.features import encoded_names
from spark_kmeans.expressions.nearest import FIRST, FIRST_COST
from spark_kmeans.expressions.nodes import column, less, when
from spark_kmeans.model.saved import Geometry
from spark_kmeans.sweep.geometry import nearest

# Shares of the cost.
TOLERATED_ERROR = 3e-4
_LEAST_GAIN = 2e-5
_MOST_ROUNDS = 30


def sampling_error(labels: np.ndarray, squares: np.ndarray, weights: np.ndarray) -> float:
    """The share that sampling is expected to add to the cost: about k / rows for even data."""
    sizes = np.bincount(labels, weights)
    error = np.sum(weights * (weights - 1) * squares / sizes[labels])
    return float(error / (weights @ squares)) if squares.any() else 0.0


def refine(frame: DataFrame, geometry: Geometry, points: np.ndarray) -> np.ndarray:
    """Return better centres. `points` are the sample's, which show when borders stop moving."""
    centres = geometry.coordinates
    for _ in range(_MOST_ROUNDS):
        moved, gain = _round(frame, Geometry.of(geometry.plan, centres, geometry.outlier_distance))
        is_still = np.array_equal(nearest(points, centres)[0], nearest(points, moved)[0])
        centres = moved
        # With crisp borders, one round has made every centre the mean of its rows.
        if gain < _LEAST_GAIN or (is_still and len(points) >= 1_000 * len(centres)):
            break
    return centres


def _round(frame: DataFrame, geometry: Geometry) -> tuple[np.ndarray, float]:
    plan, centres = geometry.plan, geometry.coordinates
    group = column(FIRST)
    if geometry.outlier_distance is not None:
        group = when(less(column(FIRST_COST), geometry.outlier_distance**2), group)
    encoded, typical = list(map(column, encoded_names(plan))), plan.unproject(centres)[0].tolist()
    numbers = list(zip(encoded[: len(plan.numbers)], typical, strict=False))
    coded = [
        (code, category.missing + 1)
        for code, category in zip(encoded[len(numbers) :], plan.categories, strict=True)
    ]
    sums = tally(
        located(frame, geometry), group, len(centres), [*numbers, (column(FIRST_COST), 0.0)], coded
    )

    sizes = sums.counts[:-1, -1]
    dummies = [
        counts[:-1] @ category.encoding() / sizes.clip(1)[:, None]
        for counts, category in zip(sums.codes, plan.categories, strict=True)
    ]
    moved = np.where(
        sizes[:, None] > 0, plan.project(np.hstack([sums.means[:-1, :-1], *dummies])), centres
    )
    cost = np.nansum(sizes * sums.means[:-1, -1])
    return moved, float(sizes @ ((moved - centres) ** 2).sum(axis=1) / cost) if cost else 0.0
