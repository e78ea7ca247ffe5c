import re

import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import VectorAssembler
from pyspark.sql.functions import udf

import spark_kmeans
from spark_kmeans.ml import SparkKMeans
from tests.helpers import Output, agreement, blobs, in_order


def state(spark):
    cached = spark.sparkContext._jsc.getPersistentRDDs().size()
    return sorted(spark.sql("SET").collect()), cached, spark.catalog.listTables()


@pytest.mark.compat
def test_a_fit_leaves_the_session_as_it_was_and_saves_what_the_command_would(
    spark, frame, fit, tmp_path
):
    table, truth = blobs()
    rows = frame(table).cache()
    rows.count()
    before = state(spark)
    result = spark_kmeans.fit(rows, k=range(2, 5), id="id", input={"query": "SELECT * FROM input"})
    result.save(tmp_path / "saved")
    assert state(spark) == before
    rows.unpersist()

    assert agreement(truth, in_order(result.labels)) == 1
    assert Output(tmp_path / "saved").labels.equals(fit(table, "--k", "2..4").labels)
    assert in_order(spark_kmeans.load(tmp_path / "saved").transform(rows)).equals(
        in_order(result.labels)
    )
    assert "3 clusters in 300 rows; verdict: natural" in result._repr_html_()
    with pytest.raises(spark_kmeans.InputError, match="overwrite"):
        result.save(tmp_path / "saved")


def test_a_source_that_changes_between_passes_is_not_published(spark, frame, tmp_path):
    table, _ = blobs()
    table.to_json(path := tmp_path / "live.json", orient="records", lines=True)
    result = spark_kmeans.fit(spark.read.json(str(path)), k=3, output={"report": False})
    table[:100].to_json(path, orient="records", lines=True)
    with pytest.raises(spark_kmeans.InputError, match="changed while"):
        result.save(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_number_of_passes_does_not_grow_with_the_sweep(spark):
    seen = spark.sparkContext.accumulator(0)

    def counted(i):
        seen.add(1)
        return float(i % 3 * 10 + i % 7)

    rows = spark.range(200).select(udf(counted, "double").asNondeterministic()("id").alias("x"))
    spark_kmeans.fit(rows, k=3)
    for_one = seen.value
    spark_kmeans.fit(rows, k="2..6")
    assert seen.value == 2 * for_one <= 2 * 3 * 200


@pytest.mark.compat
def test_it_is_a_pipeline_stage_that_saves_and_loads(frame, tmp_path):
    table, truth = blobs()
    rows = frame(table)
    stages = [
        VectorAssembler(inputCols=["x0", "x1"], outputCol="v"),
        SparkKMeans(k=3, features="v", prepare={"scale": "robust"}),
    ]
    Pipeline(stages=stages).save(str(tmp_path / "estimator"))
    Pipeline.load(str(tmp_path / "estimator")).fit(rows).save(str(tmp_path / "model"))
    labels = PipelineModel.load(str(tmp_path / "model")).transform(rows)
    assert dict(labels.dtypes)["v"] == "vector"
    assert agreement(truth, in_order(labels.drop("v"))) == 1


@pytest.mark.compat
@pytest.mark.parametrize(("columns", "k"), [(20, 12), (45, 30)])
def test_labels_compile_into_methods_that_the_jvm_will_not_interpret(frame, capsys, columns, k):
    rows = frame(blobs(columns=columns)[0])
    result = spark_kmeans.fit(rows, k=k, cluster={"improve": False})
    result.transform(rows).explain("codegen")
    sizes = re.findall(r"maxMethodCodeSize:(\d+)", capsys.readouterr().out)
    assert max(map(int, sizes)) < 8_000  # HotSpot's HugeMethodLimit
