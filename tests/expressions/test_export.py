import duckdb
import numpy as np
import pandas as pd
import pytest
from sqlglot import Dialects

import spark_kmeans
from tests.helpers import ROOT, in_order, mixed, to_spark
from tests.postgres import load_table

FILLS = [
    {"columns": "x0", "method": "median", "by": "shop"},
    {"columns": "x1", "value": 3, "where": "member AND `it's day` > '2020-06-01'"},
    {"columns": "shop", "method": "mode", "by": "member"},
    {"columns": "spend", "method": "drop", "where": "x0 IS NULL"},
]


def with_times(table):
    return table.assign(
        seen=pd.Timestamp("2024-03-01")
        + pd.to_timedelta(table.id * 7919 % 86_400 * 30, "s").astype("timedelta64[us]")
    )


@pytest.fixture(scope="module", params=[None, 4], ids=["features", "pca"])
def case(request, spark, tmp_path_factory):
    """A model, a batch with an unseen level and other spellings, and the model's own labels."""
    folder = tmp_path_factory.mktemp("export")
    model = spark_kmeans.fit(
        to_spark(spark, with_times(mixed()), folder),
        k=7,
        prepare={"fill": FILLS, "pca": request.param},
    )
    assert any(number.log_unit for number in model.saved.plan.numbers)
    batch = with_times(mixed(seed=1))
    batch.loc[:20, "shop"], batch.loc[21:40, "shop"], batch.loc[41, "x1"] = (
        "unseen",
        " o'NEIL ",
        np.inf,
    )
    rows = to_spark(spark, batch, folder)
    return model, batch, rows, in_order(model.transform(rows)).cluster


def assert_same(found, batch, expected):
    assert list(found) == [*batch, "cluster"]
    np.testing.assert_array_equal(found.sort_values("id").cluster.astype(float), expected)


def test_duckdb_gives_the_models_labels(case):
    model, batch, _, expected = case
    connection = duckdb.connect()
    connection.register("my batch", batch)
    assert_same(connection.sql(model.to_sql("my batch", "duckdb")).df(), batch, expected)


@pytest.mark.compat
def test_spark_gives_the_models_labels(case, spark):
    model, batch, rows, expected = case
    rows.createOrReplaceTempView("batch")
    assert_same(spark.sql(model.to_sql("batch", "spark")).toPandas(), batch, expected)


@pytest.mark.slow
def test_postgresql_gives_the_models_labels(case, postgres):
    model, batch, _, expected = case
    types = {"it's day": "date", "shop": "text", "member": "boolean", "seen": "timestamp"}
    load_table(postgres.connection, "batch", batch, types)
    cursor = postgres.connection.execute(model.to_sql("public.batch", "postgres"))
    assert_same(
        pd.DataFrame(cursor.fetchall(), columns=[each.name for each in cursor.description]),
        batch,
        expected,
    )


def test_every_sql_dialect_prints_a_select():
    model = spark_kmeans.load(ROOT / "tests/fixtures/format-1")
    for dialect in {each.value for each in Dialects} - {""}:
        assert model.to_sql("t", dialect).startswith("SELECT"), dialect
