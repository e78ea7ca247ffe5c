"""How a text file is laid out, judged from its two ends."""

import bz2
import codecs
import csv
import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

import charset_normalizer
from clevercsv import Detector

from spark_kmeans.config.settings import Input
from spark_kmeans.errors import InputError
from spark_kmeans.read.formats import PADDING
from spark_kmeans.read.header import Row, count_footer, find_header
from spark_kmeans.read.raw import HEAD_ROWS
from spark_kmeans.storage import File

HEAD_BYTES = 2**20
_SNIFFED_CHARACTERS = 8_000
_TAIL_BYTES = 4_096
_ENCODINGS = ("utf_16", "utf_8", "cp1252")  # strictest first; UTF-16 needs its byte-order mark
_SEPARATORS = ",;\t|"
_UNPACKERS: dict[str, Callable[[], Any]] = {
    ".gz": lambda: zlib.decompressobj(wbits=31),
    ".bz2": bz2.BZ2Decompressor,
}


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str = '"'


@dataclass(frozen=True)
class Layout:
    """Files with equal layouts are read together."""

    encoding: str
    dialect: Dialect
    names: tuple[str, ...]
    skips_first_line: bool
    has_line_breaks: bool
    is_encoding_sure: bool = field(compare=False)
    not_data: frozenset[tuple[str, ...]] = field(compare=False)  # titles, names, units, totals
    rows: list[Row] = field(compare=False)


def read_head(file: File, size: int = HEAD_BYTES) -> tuple[bytes, bool]:
    """Return the first bytes, unpacked, and whether they are all."""
    data = file.location.read(size)
    if unpacker := _UNPACKERS.get(_suffix(file)):
        try:
            data = unpacker().decompress(data, size)
        except (OSError, zlib.error):
            raise InputError(
                f"{file.location} is not packed as its name says. Rename it."
            ) from None
    return data, file.size < size > len(data)


def find_layout(file: File, settings: Input, like: Layout | None = None) -> Layout:
    """`like` is the first file's layout: further files need only their names found."""
    data, is_whole = read_head(
        file, HEAD_BYTES // 16 if like and len(like.names) < 200 else HEAD_BYTES
    )
    if not is_whole:  # a character cut in two would spoil the encoding's verdict
        data = data[: data.rfind(b"\n") + 1 or data.rfind(b"\r") + 1 or None]
        data += b"\0" * (len(data) % 2 if data.startswith(codecs.BOM_UTF16_LE) else 0)
    encoding = settings.encoding or _encoding(data, file)
    text = data.decode(encoding, errors="replace").lstrip("\ufeff")
    first_line = text[:_SNIFFED_CHARACTERS].partition("\n")[0]
    is_alike = like is not None and tuple(_rows(first_line, like.dialect)[:1]) == (like.names,)
    dialect = like.dialect if like and is_alike else _dialect(text[:_SNIFFED_CHARACTERS], settings)

    rows = _rows(text, dialect)
    has_end = is_whole and len(rows) < HEAD_ROWS
    if not has_end and len(rows) > 2:
        rows.pop()  # perhaps cut short
    has_line_breaks = any("\n" in cell or "\r" in cell for row in rows for cell in row)
    if has_line_breaks:
        _check_quotes(text, dialect, file, is_whole)
    if like and is_alike:
        names, start = like.names, 1
    else:
        header = find_header(rows, settings.header, is_quoted=text.startswith('"'))
        names, start = header.names, header.start
    last = (
        rows[start:] if has_end else _last_rows(file, text if is_whole else None, encoding, dialect)
    )
    footer = last[len(last) - count_footer(last, len(names)) :]
    above = [row for row in rows[:start] if any(row)]
    # These rows are left out wherever they occur, so names such as 0, 1, 2 are left to Spark.
    unwanted = above[1:] + footer + [row for row in above[:1] if not "".join(row).isdigit()]
    return Layout(
        encoding=encoding,
        dialect=dialect,
        names=names,
        skips_first_line=bool(above),
        has_line_breaks=has_line_breaks,
        is_encoding_sure=is_whole or not data.isascii() or settings.encoding is not None,
        not_data=frozenset(tuple(row) for row in unwanted if any(row)),
        rows=[row for row in rows[start:] if row not in footer and row not in above],
    )


def is_packed(file: File) -> bool:
    return _suffix(file) in _UNPACKERS


def _suffix(file: File) -> str:
    return "." + file.location.name.rpartition(".")[2]


def _encoding(data: bytes, file: File) -> str:
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=list(_ENCODINGS), threshold=10, preemptive_behaviour=False
    )
    fitting = {name for match in matches for name in match.could_be_from_charset}
    if name := next((name for name in _ENCODINGS if name in fitting), None):
        return codecs.lookup(name).name
    raise InputError(
        f"{file.location} is not text in UTF-8, UTF-16 or Windows-1252. Set input.encoding, or "
        "input.format if it is no CSV file."
    )


def _dialect(text: str, settings: Input) -> Dialect:
    given = settings.separator or settings.options.get("sep") or settings.options.get("delimiter")
    text = text.replace("\0", "")
    return _detected(text[: text.rfind("\n") + 1 or None], given)


@lru_cache(maxsize=8)
def _detected(text: str, separator: str | None) -> Dialect:
    found = Detector().detect(text, delimiters=list(separator or _SEPARATORS))
    if found is None:
        return Dialect(separator or ",")
    quote = "'" if found.quotechar == "'" and text.startswith("'") else '"'
    escape = "\\" if found.escapechar == "\\" else quote
    return Dialect(separator or found.delimiter or ",", quote, escape)


def _reader(text: str, dialect: Dialect, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    csv.field_size_limit(max(csv.field_size_limit(), HEAD_BYTES))
    return csv.reader(
        io.StringIO(text, newline=""),
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        escapechar=None if dialect.escape == dialect.quote else dialect.escape,
        skipinitialspace=dialect.separator != " ",
        strict=strict,
    )


def _rows(text: str, dialect: Dialect) -> list[Row]:
    rows = islice(_reader(text, dialect), HEAD_ROWS)
    return [tuple(cell.strip(PADDING) for cell in row) for row in rows]


def _last_rows(file: File, text: str | None, encoding: str, dialect: Dialect) -> list[Row]:
    if text is None and (is_packed(file) or encoding.startswith("utf-16")):
        return []
    tail = text or file.tail(_TAIL_BYTES).decode(encoding, errors="replace")
    return [row for line in tail.splitlines()[1:][-20:] for row in _rows(line, dialect)]


def _check_quotes(text: str, dialect: Dialect, file: File, is_whole: bool) -> None:
    """A quote that is never closed looks like a line break in a cell, and swallows rows."""
    reader, line = _reader(text, dialect, strict=True), 0
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error as error:
        is_cut_off = not is_whole and "end of data" in str(error)
        if reader.line_num > line + 1 and not is_cut_off:
            raise InputError(
                f"{file.location} opens a quote on line {line + 1} that is not closed, so the "
                "rows after it cannot be told apart. Close it, or double it if it is text."
            ) from None
