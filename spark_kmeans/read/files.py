"""Find the files that a path, a folder or a glob stands for, and their format."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from spark_kmeans.errors import InputError, counted, did_you_mean, listing
from spark_kmeans.read.layout import read_head
from spark_kmeans.storage import File, Location, locate

_BY_EXTENSION = {
    **dict.fromkeys(["csv", "tsv", "tab", "psv"], "csv"),
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["json", "jsonl", "ndjson"], "json"),
    **dict.fromkeys(["xlsx", "xlsm", "xls", "xlsb", "ods"], "xlsx"),
    "orc": "orc",
    "avro": "avro",
}
_BY_CONTENT = {b"PAR1": "parquet", b"PK\3\4": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"{": "json"}
_TABLE_LOGS = {"_delta_log": "delta", ".hoodie": "hudi"}
_SPLIT_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Files:
    roots: list[Location]
    files: list[File]
    format: str
    options: dict[str, str]  # for Spark's reader
    notices: list[str]

    @property
    def paths(self) -> list[str]:
        return [file.location.spark_pattern for file in self.files]


def file_format(name: str | None) -> str | None:
    """The reader for a format's name, or None for one that is left to Spark."""
    return _BY_EXTENSION.get((name or "").lower())


def find_files(spark: SparkSession, path: str, format_name: str | None) -> Files:
    place = locate(path, spark)
    roots = place.glob()
    if not roots:
        others = [child.name for child in place.parent.children()]
        hint = did_you_mean(place.name, others) if others else "Check the path."
        raise InputError(f"The input {place} does not exist. {hint}")
    found = [file for root in roots for file in _data_files(root)]
    if not found:
        raise InputError(
            f"{place} has no usable rows: it is empty, or its name starts with . or _, which "
            "Spark passes over. Export it again, or rename it."
        )
    formats = Counter(filter(None, map(_named_format, found)))
    if len(formats) > 1 and not format_name:
        raise InputError(
            f"{place} holds files of several formats: {listing(formats)}. Pick one with a glob "
            "such as 'folder/*.csv'."
        )
    named = file_format(format_name) or next(iter(formats), None)
    files = [file for file in found if _named_format(file) == named] or found
    skipped = [file.location.name for file in sorted(set(found) - set(files))]
    notices = [f"Passed over {counted(len(skipped), 'file')} of another kind: {listing(skipped)}."]
    is_partitioned = roots == [place] and "=" in files[0].location.parent.path[len(place.path) :]
    return Files(
        roots,
        files,
        file_format(format_name) or _content_format(files[0], named),
        {"basePath": place.uri} if is_partitioned else {},
        notices if skipped else [],
    )


def different_columns(file: File, first: File, names: Collection[str]) -> InputError:
    return InputError(
        f"{file.location} and {first.location} have different columns: "
        f"{listing(sorted(names))} are in only one of them. Give files of one table."
    )


def spread(frame: DataFrame, files: Files | None) -> DataFrame:
    """One task must read a file that cannot be split, but all should share what follows."""
    tasks = frame.sparkSession.sparkContext.defaultParallelism
    if files is None:
        return frame.repartition(tasks)
    splits = sum(file.size for file in files.files) // _SPLIT_BYTES
    return (
        frame.repartition(max(tasks, splits // 4)) if splits and len(files.files) < tasks else frame
    )


def _data_files(root: Location) -> list[File]:
    for log, name in _TABLE_LOGS.items():
        if root.is_dir() and (root / log).exists():  # its old files would count as rows
            raise InputError(f"{root} is a {name} table. Set input.format to {name}.")
    base = root if root.is_dir() else root.parent
    return [
        file
        for file in root.files()
        if file.size
        and not any(
            part.startswith((".", "_", "~$")) and "=" not in part
            for part in file.location.path[len(base.path) :].split("/")
        )
    ]


def _named_format(file: File) -> str | None:
    name = file.location.name.lower().removesuffix(".gz").removesuffix(".bz2")
    return file_format(name.rpartition(".")[2])


def _content_format(file: File, named: str | None) -> str:
    if named not in (None, "csv"):  # anything at all gets saved as .csv
        return str(named)
    start = read_head(file, 4_096)[0].removeprefix(b"\xef\xbb\xbf").lstrip()
    if named is None and start.startswith(b"ORC"):
        return "orc"
    return next((name for magic, name in _BY_CONTENT.items() if start.startswith(magic)), "csv")
