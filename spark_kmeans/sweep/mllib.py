"""MLlib's KMeans and ClusteringEvaluator, on the sample or on every row."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from pyspark.ml.clustering import KMeans, KMeansModel
from pyspark.ml.evaluation import ClusteringEvaluator
from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from spark_kmeans.config.settings import Cluster
from spark_kmeans.sample.rows import thinned
from spark_kmeans.spark.frames import cached
from spark_kmeans.spark.threads import background

# As a start for the local search, a few iterations on part of a large sample do.
START_ITERATIONS, FULL_ITERATIONS = 3, 300
_START_CELLS, _START_ROWS_PER_CLUSTER = 100_000, 100
_TOLERANCE = 1e-4  # of the points' spread; MLlib takes it as a distance


@contextmanager
def shipped(
    spark: SparkSession, points: np.ndarray, weights: np.ndarray, labels: Mapping[str, np.ndarray]
) -> Iterator[DataFrame]:
    """The points as one cached partition in their order, by which MLlib seeds its draws."""
    table = pd.DataFrame(
        {"position": np.arange(len(points)), "point": list(points), "weight": weights, **labels}
    )
    schema = ", ".join(
        ["position long, point array<double>, weight double", *(f"{name} long" for name in labels)]
    )
    # After the shuffle, a task no longer carries the rows with it.
    frame = spark.createDataFrame(table, schema).repartition(1).sortWithinPartitions("position")
    with cached(
        frame.select(array_to_vector(F.col("point")).alias("features"), "weight", *labels)
    ) as rows:
        rows.count()
        yield rows


def fit_k(
    rows: DataFrame, k: int, settings: Cluster, iterations: int, spread: float
) -> KMeansModel:
    return KMeans(
        k=k,
        seed=settings.seed,
        initMode=settings.init,
        maxIter=iterations,
        tol=_TOLERANCE * spread,
        solver="row",
        **({"weightCol": "weight"} if "weight" in rows.columns else {}),  # type: ignore[arg-type]
    ).fit(rows)


def fit_sample(
    spark: SparkSession,
    points: np.ndarray,
    weights: np.ndarray,
    ks: Sequence[int],
    settings: Cluster,
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each k with its centres, in order, while the later ones are still being fitted."""
    mean = np.average(points, axis=0, weights=weights)
    spread = float(np.sqrt(points.var(axis=0).sum()))
    iterations = START_ITERATIONS if settings.improve else FULL_ITERATIONS

    def centres(k: int) -> tuple[int, np.ndarray]:
        if k == 1:  # MLlib refuses it
            return k, mean[None]
        model = fit_k(rows.select("features", "weight"), k, settings, iterations, spread)
        return k, np.array(model.clusterCenters()) + mean

    if settings.improve:
        size = max(_START_CELLS // points.shape[1], _START_ROWS_PER_CLUSTER * max(ks))
        taken, weights = thinned(weights, weights == np.median(weights), size)
        points = points[taken]
    # Centred, since MLlib loses precision on large values.
    with shipped(spark, points - mean, weights, {}) as rows, background(spark) as pool:
        yield from pool.map(centres, ks)


def silhouette(rows: DataFrame, label: str) -> float:
    weighted = {"weightCol": "weight"} if "weight" in rows.columns else {}
    return ClusteringEvaluator(predictionCol=label, **weighted).evaluate(rows)  # type: ignore[arg-type]


def sample_silhouettes(
    spark: SparkSession, points: np.ndarray, weights: np.ndarray, labels: Mapping[int, np.ndarray]
) -> dict[int, float]:
    """By k; left out where all rows are in one cluster."""
    columns = {f"k{k}": each for k, each in labels.items() if np.ptp(each) > 0}
    if not columns:
        return {}
    with (
        shipped(spark, points - points.mean(axis=0), weights, columns) as rows,
        background(spark) as pool,
    ):
        scores = pool.map(lambda name: silhouette(rows, name), columns)
        return {int(name[1:]): score for name, score in zip(columns, scores, strict=True)}
