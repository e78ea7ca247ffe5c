"""Write what a run has worked out into its output folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pyspark.sql import SparkSession

from spark_kmeans.config.settings import Settings
from spark_kmeans.errors import InputError
from spark_kmeans.model.saved import MODEL_FILE
from spark_kmeans.pipeline.outcome import Outcome
from spark_kmeans.publish.catalog import check_catalog, save_to_catalog
from spark_kmeans.publish.labels import copied_columns, write_labels
from spark_kmeans.publish.tables import as_pandas, write_tables
from spark_kmeans.spark.threads import background
from spark_kmeans.storage import Location
from spark_kmeans.storage.output import Stage, open_output, staged


@contextmanager
def publishing(
    spark: SparkSession,
    folder: Location,
    command: str,
    run_id: str,
    settings: Settings,
    overwrite: bool,
    protected: Sequence[Location],
    source: str | None = None,
) -> Iterator[Stage]:
    """Refuse a wrong output before the work in the block, and publish after it."""
    prefix = settings.output.table
    if prefix:
        check_catalog(spark, prefix, command, overwrite, source)
    with staged(folder, command, run_id, overwrite, protected) as stage:
        yield stage
    if prefix:
        files = open_output(folder).files
        save_to_catalog(
            spark, prefix, folder, {f.partition("/")[0] for f in files if f.endswith(".parquet")}
        )


def stage_fit(stage: Stage, outcome: Outcome, source: str | None) -> None:
    """The plots are drawn while Spark writes the labels."""
    settings, has_report = outcome.settings, outcome.settings.output.report
    copied = copied_columns(
        outcome.labels, settings.output, outcome.model.columns.id, outcome.renamed
    )
    with outcome.progress.stage("write"), background() as pool:
        writing = pool.submit(lambda: _check(write_labels(stage, outcome.labels, copied), outcome))
        if has_report:
            from spark_kmeans import report  # loads matplotlib

            pictures = report.draw(as_pandas(outcome.tables(source)), report.PLOT_NAMES)
        writing.result()
    tables = outcome.tables(source)
    write_tables(stage, tables)
    stage.write(MODEL_FILE, outcome.model.to_bytes())
    if has_report:
        for name, data in {
            **pictures,
            "report.html": report.page(as_pandas(tables), pictures),
        }.items():
            stage.write(name, data)


def _check(written: Location, outcome: Outcome) -> None:
    """The totals come from an earlier pass, so a live table may have changed since."""
    labels = outcome.labels.sparkSession.read.schema("cluster int").parquet(written.spark_pattern)
    found = dict(map(tuple, labels.groupBy("cluster").count().collect()))
    expected = dict(
        zip(
            [*outcome.model.clusters, None],
            [*outcome.sizes.rows, outcome.sizes.dropped],
            strict=True,
        )
    )
    if found != {cluster: count for cluster, count in expected.items() if count}:
        raise InputError(
            "The input changed while it was being read, so the tables would not agree. Nothing "
            "was published. Run on a copy that stays the same, or cache the DataFrame first."
        )
