"""Spreadsheets, which are small enough to open on the driver."""

import io
from datetime import datetime, time

import pandas as pd
from pyspark.sql import SparkSession
from python_calamine import CalamineError, CalamineWorkbook

from spark_kmeans.config.settings import Input
from spark_kmeans.errors import InputError, counted, did_you_mean
from spark_kmeans.read.files import Files, different_columns
from spark_kmeans.read.formats import PADDING
from spark_kmeans.read.header import Row, count_footer, find_header
from spark_kmeans.read.names import usable
from spark_kmeans.read.raw import HEAD_ROWS, Raw
from spark_kmeans.storage import File

MAX_BYTES = 100 * 2**20


def read_workbooks(spark: SparkSession, files: Files, settings: Input) -> Raw:
    if sum(file.size for file in files.files) > MAX_BYTES:
        raise InputError(f"Workbooks are read up to {MAX_BYTES >> 20} MB. Save the sheet as CSV.")
    notices: list[str] = []
    sheets = [
        _table(_rows(file, settings.sheet, notices), settings, notices) for file in files.files
    ]
    names, first = sheets[0]
    for file, (_, table) in zip(files.files, sheets, strict=True):
        if differing := set(table.columns) ^ set(first.columns):
            raise different_columns(file, files.files[0], differing)
    table = pd.concat([table for _, table in sheets])
    if table.empty:
        raise InputError(f"{files.roots[0]} has no usable rows. Check input.sheet.")
    table.columns = [f"_sk_column{i}" for i in range(len(names))]
    frame = spark.createDataFrame(table, ", ".join(f"{name} string" for name in table.columns))
    head = table.head(HEAD_ROWS).to_numpy().tolist()
    return Raw(frame, names, head, is_costly=True, notices=notices)


def _rows(file: File, sheet: str | int | None, notices: list[str]) -> list[Row]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.location.read()))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except CalamineError as error:
        raise InputError(
            f"{file.location} does not open as a workbook ({error}). If it is a zip archive, "
            "unpack it; otherwise save it again, with no password."
        ) from None
    known = {str(number): name for number, name in enumerate(sheets, start=1)}
    known |= {name: name for name in sheets}
    largest = max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    name = largest if sheet is None else known.get(str(sheet))
    if name is None:
        raise InputError(
            f"{file.location} has no sheet {sheet!r}. {did_you_mean(str(sheet), sheets)}"
        )
    if sheet is None and sum(each.height > 0 for each in sheets.values()) > 1:
        notices.append(f"Read the largest sheet, {name!r}; input.sheet picks another.")
    return [tuple(map(_text, row)) for row in sheets[name].to_python()]


def _table(
    rows: list[Row], settings: Input, notices: list[str]
) -> tuple[tuple[str, ...], pd.DataFrame]:
    header = find_header(rows, settings.header)
    # A sheet pads every row, so a note is known by its one cell.
    body = [row for row in rows[header.start :] if any(row)]
    trimmed = [row[:1] if len(row) > 2 and not any(row[1:]) else row for row in body[-20:]]
    data = body[: len(body) - count_footer(trimmed, len(header.names))]
    if skipped := sum(map(any, rows[: header.start][:-1])) + len(body) - len(data):
        notices.append(f"Left out {counted(skipped, 'row')} of titles, units, totals or notes.")
    return header.names, pd.DataFrame(data, columns=usable(header.names), dtype=object)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps 1.234 from being taken for thousands.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell).strip(PADDING)
