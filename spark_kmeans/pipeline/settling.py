"""From the chosen k to the centres as they are published: final, numbered and named."""

from dataclasses import dataclass

import numpy as np
from pyspark.sql import DataFrame

from spark_kmeans.assign.numbering import by_size, like_previous
from spark_kmeans.assign.refine import TOLERATED_ERROR, refine, sampling_error
from spark_kmeans.config.settings import Cluster
from spark_kmeans.describe.names import name_clusters
from spark_kmeans.describe.portrait import Portrait
from spark_kmeans.model.saved import Centre, Geometry, SavedModel
from spark_kmeans.pipeline.search import Sweep
from spark_kmeans.prepare.outliers import cutoff
from spark_kmeans.sweep.geometry import nearest
from spark_kmeans.sweep.search import polish


@dataclass(frozen=True)
class Settled:
    geometry: Geometry
    labels: np.ndarray  # of the drawn rows, by the centre's position
    weights: np.ndarray


def settle(frame: DataFrame, sweep: Sweep, k: int, settings: Cluster) -> Settled:
    """Place the chosen centres on the whole sample and, if that is too small, on all rows."""
    prepared, plan = sweep.prepared, sweep.prepared.plan
    centres = sweep.solutions[k]
    centres = centres[np.unique(nearest(sweep.points, centres)[0])]  # MLlib may leave one empty
    rows, weights = prepared.drawn(settings, prepared.is_kept)
    points, is_inlier = prepared.points(rows), ~prepared.is_outlier[rows]
    is_improved = settings.improve and sweep.exact is None and (sweep.weights != 1).any()
    if is_improved:
        centres = polish(points[is_inlier], weights[is_inlier], centres)
    labels, squares = nearest(points, centres)
    limit = cutoff(np.sqrt(squares), ~is_inlier) if prepared.finds_outliers else None
    error = sampling_error(labels[is_inlier], squares[is_inlier], weights[is_inlier])
    if is_improved and error > TOLERATED_ERROR:
        centres = refine(frame, Geometry.of(plan, centres, limit), points[is_inlier])
        labels = nearest(points, centres)[0]
    return Settled(Geometry.of(plan, centres, limit), labels, weights)


def identify(
    frame: DataFrame, settled: Settled, portrait: Portrait, previous: SavedModel | None
) -> tuple[Geometry, np.ndarray | None]:
    """The centres with their numbers and names, and the rows shared with earlier clusters."""
    geometry, shared = settled.geometry, None
    if previous:
        numbers, shared = like_previous(frame, geometry, previous)
    else:
        numbers = by_size(frame, geometry, settled.labels, settled.weights)
    earlier = previous.names if previous else {}
    kept = {i: earlier[number] for i, number in enumerate(numbers) if number in earlier}
    names = name_clusters(
        geometry.plan, geometry.plan.unproject(geometry.coordinates), *portrait.inliers(), kept
    )
    centres = tuple(
        Centre(cluster=number, name=name, coordinates=centre.coordinates)
        for number, name, centre in zip(numbers, names, geometry.centres, strict=True)
    )
    return geometry.model_copy(update={"centres": centres}), shared
