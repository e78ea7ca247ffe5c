"""Judge every contender's labels in the same way, on the first rows of the table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.dataset
from sklearn.metrics import adjusted_rand_score

from .tables import Shape, planted_segments

_MOST_CELLS = 4_000_000


class LabelsError(Exception):
    """The labels do not hold each input row once."""


@dataclass(frozen=True)
class Quality:
    k: int
    rand_index: float  # adjusted, against the planted segments
    cost: float  # per row


def judge(shape: Shape, table: Path, labels: Path) -> Quality:
    count = min(shape.rows, _MOST_CELLS // shape.numbers)
    rows = pyarrow.dataset.dataset(table, format=shape.format).head(count).to_pandas()
    clusters, k = _read_clusters(labels, count, shape.rows)
    clusters = clusters[rows["id"]]
    planted = planted_segments(rows["id"].to_numpy(), shape.segments)
    return Quality(k, adjusted_rand_score(planted, clusters), cost_per_row(shape, rows, clusters))


def cost_per_row(shape: Shape, rows: pd.DataFrame, clusters: np.ndarray) -> float:
    """The mean squared distance to the cluster's mean, in z-scores and plain dummies."""
    numbers = rows[shape.number_columns]
    numbers = numbers.fillna(numbers.mean())
    scaled = (numbers - numbers.mean()) / numbers.std()
    cost = ((scaled - scaled.groupby(clusters).transform("mean")) ** 2).to_numpy().sum()
    for name in shape.category_columns:
        # Dummies of n rows, with c rows at each level, lie n - sum(c^2) / n from their mean.
        counts = pd.crosstab(clusters, rows[name]).to_numpy()
        cost += len(rows) - ((counts**2).sum(axis=1) / counts.sum(axis=1)).sum()
    return float(cost / len(rows))


def _read_clusters(labels: Path, count: int, expected_rows: int) -> tuple[np.ndarray, int]:
    """Return the clusters of the ids below `count`, and the number of clusters in all rows."""
    clusters, total = np.full(count, -1), 0
    occupied: set[int] = set()
    for batch in pyarrow.dataset.dataset(labels).to_batches(columns=["id", "cluster"]):
        ids = batch["id"].cast("int64").to_numpy()
        found = batch["cluster"].fill_null(-1).to_numpy()
        clusters[ids[ids < count]] = found[ids < count]
        occupied.update(np.unique(found))
        total += len(ids)
    if total != expected_rows or (clusters < 0).any():
        raise LabelsError(f"lost or doubled rows: {total:,} labels for {expected_rows:,} rows")
    return clusters, len(occupied - {-1})
