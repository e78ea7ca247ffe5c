"""Formats that carry their own types: Parquet, ORC, Avro and JSON."""

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from spark_kmeans.config.settings import Input
from spark_kmeans.errors import InputError
from spark_kmeans.read import raw
from spark_kmeans.read.files import Files
from spark_kmeans.read.layout import read_head
from spark_kmeans.storage import File

_UNREADABLE_JSON = "_sk_line"
# A half-precision float is a sign bit, five bits of exponent and ten of fraction.
_HALF_BITS = "cast(conv(concat(hex(substr({0}, 2, 1)), hex(substr({0}, 1, 1))), 16, 10) as int)"
_HALF = (
    "if({0} >= 32768, -1d, 1d) * case shiftright({0}, 10) & 31 when 31 then double('nan') "
    "when 0 then ({0} & 1023) * pow(2, -24) "
    "else (({0} & 1023) + 1024) * pow(2, (shiftright({0}, 10) & 31) - 25) end"
)


def read_typed(spark: SparkSession, files: Files, settings: Input) -> raw.Raw:
    try:
        return _read(spark, files, settings)
    except AnalysisException as error:
        if "COLUMN_ALREADY_EXISTS" not in str(error) and "duplicate" not in str(error).lower():
            raise
    # `Age` beside `age`. Spark needs the setting again whenever it scans the files.
    spark.conf.set("spark.sql.caseSensitive", "true")
    return _read(spark, files, settings)


def _read(spark: SparkSession, files: Files, settings: Input) -> raw.Raw:
    if files.format == "json":
        return _read_json(spark, files, settings)
    options = {"mergeSchema": str(len(files.files) > 1), **files.options, **settings.options}
    reader = spark.read.format(files.format).options(**options)
    if files.format != "parquet":
        frame = reader.load(files.paths)
        return raw.Raw(frame, frame.columns)
    stored = _parquet_schema(files.files[0])
    if any(pa.types.is_float16(f.type) or pa.types.is_time(f.type) for f in stored):
        reader = reader.schema(
            T.StructType([T.StructField(f.name, _stored_as(f.type)) for f in stored])
        )
    frame = reader.load(files.paths)
    types = {field.name: field.type for field in stored}
    numbered = frame.toDF(*(f"_sk_column{i}" for i in range(len(frame.columns))))
    restored = [
        _restored(new.name, new.dataType, types.get(name, pa.null()))
        for name, new in zip(frame.columns, numbered.schema, strict=True)
    ]
    return raw.Raw(numbered.selectExpr(*restored), frame.columns)


def _parquet_schema(file: File) -> pa.Schema:
    if footer := file.parquet_footer():
        return footer.schema.to_arrow_schema()
    raise InputError(f"{file.location} is not a whole Parquet file. Copy or export it again.")


def _stored_as(kind: pa.DataType) -> T.DataType:
    """For a file with a type that Spark's own inference refuses."""
    from pyspark.sql.pandas.types import from_arrow_type

    if pa.types.is_float16(kind):
        return T.BinaryType()
    if pa.types.is_time32(kind):
        return T.IntegerType()
    if pa.types.is_time64(kind) or pa.types.is_duration(kind) or getattr(kind, "unit", "") == "ns":
        return T.LongType()
    return from_arrow_type(kind, prefer_timestamp_ntz=True)


def _restored(name: str, loaded: T.DataType, stored: pa.DataType) -> str:
    """Give back its meaning to a column that Spark could load only as bytes or a count."""
    value = name
    if pa.types.is_float16(stored):
        value = _HALF.format(_HALF_BITS.format(name))
    elif isinstance(loaded, T.IntegralType) and (
        pa.types.is_timestamp(stored) or pa.types.is_time(stored)
    ):
        micros = {"ns": f"{name} div 1000", "us": name}.get(stored.unit, f"{name} * 1000L")
        value = f"timestamp_micros({micros})"
        if not getattr(stored, "tz", None):
            value = f"timestamp_ntz'1970-01-01' + interval 1 microsecond * ({micros})"
    return f"{value} AS {name}"


def _read_json(spark: SparkSession, files: Files, settings: Input) -> raw.Raw:
    start = read_head(files.files[0], 4_096)[0].removeprefix(b"\xef\xbb\xbf").strip()
    is_one_document = start.startswith(b"[") or start.splitlines()[:1] == [b"{"]
    options = {"multiLine": str(is_one_document), **files.options, **settings.options}
    frame: DataFrame = spark.read.options(**options).json(
        files.paths, columnNameOfCorruptRecord=_UNREADABLE_JSON
    )
    names = [name for name in frame.columns if name != _UNREADABLE_JSON]
    if not names:
        raise InputError(f"{files.roots[0]} has no usable rows of JSON. Save one object per line.")
    if _UNREADABLE_JSON in frame.columns:
        line = F.col(_UNREADABLE_JSON)
        flaws = {raw.FLAW: F.when(line.isNotNull(), raw.MALFORMED), raw.FLAWED_TEXT: line}
        frame = frame.withColumns(flaws).drop(_UNREADABLE_JSON)
    return raw.Raw(frame, names, is_costly=True)
