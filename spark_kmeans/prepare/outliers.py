"""Find the wild rows: far from the rest, with few neighbours in absolute count."""

import numpy as np

from spark_kmeans.sweep.geometry import blocks, squared_distances

_FEWEST_ROWS = 20
_LEAST_REACH = 2.5  # deviations of one column
_REFERENCE_ROWS, _CANDIDATES = 1_000, 3_000
_MOST_SHARE = 0.05
_HEADROOM = 1.5


def find_outliers(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Flag among (n, d) shuffled points, in units of a deviation. Weight 0 is no row."""
    is_outlier = np.zeros(len(points), dtype=bool)
    total, present = weights.sum(), np.flatnonzero(weights > 0)
    if total < _FEWEST_ROWS or points.shape[1] == 0:
        return is_outlier
    company = np.clip(round(total**0.5 / 5), 2, 100)

    # A neighbour is within twice the distance at which nine rows in ten have their company.
    reference = present[weights[present] >= np.median(weights[present])][:_REFERENCE_ROWS]
    needed = min(max(2, int(np.ceil(company * len(reference) / total))), len(reference) - 1)
    among = np.partition(squared_distances(points[reference], points[reference]), needed)
    reach = max(_LEAST_REACH**2, 4 * np.quantile(among[:, needed], 0.9))

    # Only the outermost rows can be wild, and a few references clear most of those.
    norms = np.einsum("ij,ij->i", points, points)
    rows = present[np.argsort(-norms[present], kind="stable")[:_CANDIDATES]]
    rows = rows[
        (squared_distances(points[rows], points[reference]) < reach).sum(axis=1)
        <= max(needed, company)
    ]
    # Rows leave the count as soon as they have their company, which most soon do.
    lacking = company + weights[rows]
    for block in blocks(len(points), len(rows)):
        if not len(rows):
            break
        lacking -= weights[block] @ (squared_distances(points[block], points[rows]) < reach)
        rows, lacking = rows[lacking > 0], lacking[lacking > 0]
    is_outlier[rows[weights[rows].cumsum() <= _MOST_SHARE * total]] = True
    return is_outlier


def cutoff(distances: np.ndarray, is_outlier: np.ndarray) -> float | None:
    """The distance from a centre that parts the wild rows from the others, with room to spare."""
    farthest = distances[~is_outlier].max()
    halfway = (farthest + distances[distances > farthest].min(initial=np.inf)) / 2
    # Where every row sits on its centre, there is no spread to go by.
    limit = min(halfway, farthest * _HEADROOM if farthest > 1e-6 else np.inf)
    return float(limit) if np.isfinite(limit) else None
