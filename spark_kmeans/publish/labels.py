"""Write the labels, once, as flat Parquet that any tool opens."""

from collections.abc import Mapping, Sequence

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from spark_kmeans.config.patterns import ColumnMatcher
from spark_kmeans.config.settings import Output
from spark_kmeans.errors import InputError
from spark_kmeans.expressions.nodes import Node, call, cast, column
from spark_kmeans.model.tables import LABEL_COLUMNS
from spark_kmeans.spark.frames import is_vector, kind_of, readable, select
from spark_kmeans.storage import Location
from spark_kmeans.storage.output import Stage


def copied_columns(
    labels: DataFrame, settings: Output, ids: Sequence[str], renamed: Mapping[str, str]
) -> list[str]:
    """The input's columns that go into `labels`."""
    own = [name for name in labels.columns if name not in LABEL_COLUMNS]
    if settings.columns == ("all",):
        return own
    if settings.columns == ("id",) and not ids:
        raise InputError(
            "output.columns is id, but the table has no id column. Give one with --id."
        )
    matcher = ColumnMatcher(own, renamed)
    copied = matcher.find(settings.listed or ids, "output.columns")
    matcher.check()
    return copied


def write_labels(stage: Stage, labels: DataFrame, copied: Sequence[str]) -> Location:
    types = {field.name: field.dataType for field in labels.schema}
    frame, values = readable(labels)
    flat = {
        name: _flat(column(values.sources[name].name), types[name])
        for name in (*copied, *LABEL_COLUMNS)
    }
    # A dictionary of fractions soon overflows; until then it costs time, and memory by the column.
    dictionaries = {
        f"parquet.enable.dictionary#{name}": "true"
        for name in flat
        if not isinstance(types[name], T.FractionalType)
    }
    writer = select(frame, flat).write.options(
        **{"parquet.enable.dictionary": "false"}, **dictionaries
    )
    writer.parquet(stage.scratch("labels").uri)
    return stage.adopt("labels")


def _flat(value: Node, data_type: T.DataType) -> Node:
    if isinstance(data_type, T.ArrayType | T.MapType | T.StructType) or is_vector(data_type):
        return call("to_json", value)
    is_odd = kind_of(data_type) == "other" and not isinstance(data_type, T.BinaryType)
    return cast(value, "text") if is_odd or isinstance(data_type, T.NullType) else value
