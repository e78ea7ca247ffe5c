"""The floor and the Python door, and the reading that all contenders on Spark share."""

import time

from pyspark.sql import DataFrame

import spark_kmeans
from spark_kmeans.spark.session import start_session
from spark_kmeans.spark.workload import is_short_job

from .task import Task

_WARM_UP_ROWS = 2000


def open_table(task: Task, schema: str | None = None, is_long: bool = False) -> DataFrame:
    """Read the table in the job's own tuned session, so that all JVMs are set up alike."""
    spark = start_session(is_short=not is_long and is_short_job(str(task.table)))
    if task.shape.format == "csv":
        return spark.read.csv(str(task.table), schema, header=True, inferSchema=schema is None)
    return spark.read.parquet(str(task.table))


def copy(task: Task) -> None:
    open_table(task).write.parquet(str(task.labels))


def copy_with_schema(task: Task) -> None:
    """Spare the pass over a CSV file that finds the types."""
    numbers = [f"{name} double" for name in task.shape.number_columns]
    categories = [f"{name} string" for name in task.shape.category_columns]
    schema = ", ".join(["id long", *numbers, *categories])
    open_table(task, schema).write.parquet(str(task.labels))


def fit_on_warm_session(task: Task) -> None:
    table = open_table(task)
    warm_up = table.where(table["id"] < _WARM_UP_ROWS)
    spark_kmeans.fit(warm_up, k=range(2, 4), id="id").save(task.output.with_suffix(".warm-up"))
    start = time.perf_counter()
    spark_kmeans.fit(table, k=task.ks, id="id").save(task.output)
    task.own_timing.write_text(str(time.perf_counter() - start))
