"""Number the clusters: by size, or as an earlier model numbered them."""

import numpy as np
from pyspark.sql import DataFrame
from scipy.optimize import linear_sum_assignment

from spark_kmeans.assign.label import located
from spark_kmeans.errors import InputError, listing
from spark_kmeans.expressions.nearest import FIRST, FIRST_COST
from spark_kmeans.expressions.nodes import call, case, column, less, over, pick, plus, times
from spark_kmeans.model.saved import SavedModel
from spark_kmeans.spark.frames import readable, select

PREVIOUS = "_sk_previous"  # the old centre's position, times RINGS, plus the row's ring

# The old model gives even a brand-new segment to some centre. So a shared row counts by the ring
# that it lies in there, in multiples of that cluster's mean squared distance.
_RING_EDGES = (1.5, 3.0, 9.0)
_RING_VALUES = np.array([1.0, 0.3, 0.03, 0.0])
RINGS = len(_RING_VALUES)
_LEAST_SHARED = 0.1  # of the new cluster's rows


def with_previous(frame: DataFrame, previous: SavedModel) -> tuple[DataFrame, list[str]]:
    """Add the PREVIOUS column. Columns that the old model no longer finds count as gaps."""
    own = {name: column(name) for name in frame.columns}
    lost = readable(frame)[1].problems(previous.plan.inputs)
    if lost.keys() >= {field.column for field in previous.plan.fields}:
        raise InputError("The table has none of the earlier model's columns. Leave out --previous.")
    gaps = {
        field.column: call("string", None)
        if field.index is None
        else call("array", call("double", None))
        for field in previous.plan.inputs
        if field.column in lost
    }
    spreads = np.array(previous.baseline.spreads)
    spreads = spreads.clip(max(0.1 * spreads.mean(), 1e-12))
    reach = over(column(FIRST_COST), pick(spreads.tolist(), column(FIRST)))
    ring = case([(less(reach, edge), i) for i, edge in enumerate(_RING_EDGES)], RINGS - 1)
    # The table's own columns wait under other names while gaps stand in for them.
    saved = {name: f"_sk_own{i}" for i, name in enumerate(own)}
    standing = select(
        frame, own | gaps | {saved[name]: value for name, value in own.items() if name in gaps}
    )
    restored = {name: column(saved[name]) if name in gaps else value for name, value in own.items()}
    frame = select(
        located(standing, previous), restored | {PREVIOUS: plus(times(column(FIRST), RINGS), ring)}
    )
    return frame, [f"Matched the earlier clusters without {listing(lost)}."] if lost else []


def by_size(sizes: np.ndarray) -> list[int]:
    """The number of each cluster, the largest being 0."""
    return np.argsort(np.argsort(-sizes, kind="stable")).tolist()


def like_previous(shared: np.ndarray, sizes: np.ndarray, previous: SavedModel) -> list[int]:
    """The number of each cluster, from the (new, old, rings) counts of shared rows."""
    new, old = linear_sum_assignment(shared @ _RING_VALUES, maximize=True)
    within_reach = shared[new, old, :-1].sum(axis=1)
    is_match = (within_reach > 0) & (within_reach >= _LEAST_SHARED * sizes[new])
    numbers = {
        int(i): previous.clusters[j] for i, j in zip(new[is_match], old[is_match], strict=True)
    }
    unmatched = [i for i in np.argsort(-sizes, kind="stable").tolist() if i not in numbers]
    unused = max(*previous.clusters, *previous.retired, 0) + 1
    numbers |= {i: unused + rank for rank, i in enumerate(unmatched)}
    return [numbers[i] for i in range(len(sizes))]
