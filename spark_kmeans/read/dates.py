"""Dates and times of day, in the usual orders and spellings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlglot import exp

from spark_kmeans.expressions.nodes import (
    Node,
    call,
    case,
    cast,
    equal,
    less,
    node,
    plus,
    when,
)
from spark_kmeans.read.formats import Format, regex, trimmed

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PIVOT = 50  # a two-digit year from here on lies before 2000
_YEAR, _NAME, _GAP = r"(\d{4}|\d\d)", r"([A-Za-z]{3})[A-Za-z]{0,6}", r"[-/ .,]+"
_ZONE = r" ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?"
_CLOCK = r"(?:,?[T ] ?(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AaPp][Mm])?" + _ZONE + ")?"

# For each shape: its pattern, and the parts that the groups hold. `b` is a month's name; after
# hours, minutes and seconds come the half of the day and the zone.
_SHAPES = {
    "iso": (r"(\d{4})-(\d\d?)-(\d\d?)" + _CLOCK, "ymdHMSpz"),
    "ymd": (r"(\d{4})[/.](\d\d?)[/.](\d\d?)" + _CLOCK, "ymdHMSpz"),
    "dmy": (r"(\d\d?)[-/.](\d\d?)[-/.]" + _YEAR + _CLOCK, "dmyHMSpz"),
    "mdy": (r"(\d\d?)[-/.](\d\d?)[-/.]" + _YEAR + _CLOCK, "mdyHMSpz"),
    "day name": (r"(\d\d?)" + _GAP + _NAME + _GAP + _YEAR + _CLOCK, "dbyHMSpz"),
    "name day": (_NAME + _GAP + r"(\d\d?)" + _GAP + _YEAR + _CLOCK, "bdyHMSpz"),
    "month": (r"([12]\d{3})-(\d\d)", "ym"),
    "time": (r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AaPp][Mm])?", "HMSp"),
    "dotted time": (r"(\d\d)\.(\d\d)\.(\d\d)", "HMS"),
}
_REGEXES = {shape: regex(pattern) for shape, (pattern, _) in _SHAPES.items()}
EITHER_ORDER = r"(?:0?\d|1[0-2])[-/.](?:0?\d|1[0-2])[-/.]\d\d.*"


@dataclass(frozen=True)
class Date(Format):
    """A time of day with no date falls on 1970-01-01."""

    noun = "dates"
    shape: str
    parts: frozenset[str]  # those that occur in the column

    @property
    def style(self) -> str | None:
        return self.shape if self.shape in ("dmy", "mdy") else None

    def parse(self, text: Node) -> Node:
        to = "timestamptz" if "z" in self.parts else "timestampntz" if "H" in self.parts else "date"
        if self.shape == "iso" and "p" not in self.parts:  # Spark's own form, but it takes `2020`
            fits = call("like", text, "%____-%-%")
            if to == "date":
                fits = exp.And(this=fits, expression=less(call("length", trimmed(text)), 11))
            return when(fits, cast(text, to, or_null=True))
        pattern, order = _SHAPES[self.shape]
        pattern = pattern.removesuffix(_CLOCK) if to == "date" else pattern
        found = {
            part: call("regexp_extract", trimmed(text), f"^{pattern}$", order.index(part) + 1)
            for part in self.parts
        }
        pieces = _iso_day(found) + (_iso_clock(found) if to != "date" else [])
        is_found = less(0, call("length", found[order[0]]))
        return when(is_found, cast(call("concat", *pieces), to, or_null=True))


def readings(values: Mapping[str, float]) -> list[tuple[Date, set[str]]]:
    """Return each format that some of the values fit, with those values."""
    candidates = [value for value in values if len(value) >= 4 and value[-1:].isalnum()]
    found = []
    for shape in _SHAPES:
        parsed = {value: parts for value in candidates if (parts := _parts(value, shape))}
        if parsed:
            found.append((Date(shape, frozenset().union(*parsed.values())), set(parsed)))
    return found


def is_date(text: str) -> bool:
    return any(_parts(text, shape) for shape in _SHAPES)


def order_matters(values: Iterable[str]) -> bool:
    found = filter(None, map(_REGEXES["dmy"].fullmatch, values))
    return any(int(match[1]) != int(match[2]) for match in found)


def _parts(text: str, shape: str) -> frozenset[str] | None:
    """The parts that the text has, if it is a real date of this shape."""
    match = _REGEXES[shape].fullmatch(text)
    if match is None:
        return None
    part = {
        name: value for name, value in zip(_SHAPES[shape][1], match.groups(), strict=True) if value
    }
    try:
        month = _MONTHS.index(part["b"].lower()) + 1 if "b" in part else int(part.get("m", 1))
        year, day = int(part.get("y", 0)) or 2000, int(part.get("d", 1))
        datetime(year, month, day, *(int(float(part.get(name, 0))) for name in "HMS"))  # type: ignore[arg-type]
    except ValueError:
        return None
    return frozenset(part)


def _iso_day(found: Mapping[str, Node]) -> list[Node]:
    if "y" not in found:
        return [node("1970-01-01")]
    year = found["y"]
    century = case([(equal(call("length", year), 4), ""), (less(year, str(_PIVOT)), "20")], "19")
    if "b" in found:
        position = call("find_in_set", call("lower", found["b"]), ",".join(_MONTHS))
        month = cast(position, "text")
    else:
        month = found["m"]
    return [century, year, "-", month, "-", found.get("d", "1")]


def _iso_clock(found: Mapping[str, Node]) -> list[Node]:
    def or_zero(part: str) -> Node:
        return call("coalesce", call("nullif", found.get(part, ""), ""), "00")

    hour = or_zero("H")
    if "p" in found:
        within_half = call("pmod", cast(hour, "int"), 12)
        by_half = [("am", within_half), ("pm", plus(within_half, 12))]
        hour = cast(case(by_half, cast(hour, "int"), of=call("lower", found["p"])), "text")
    return [" ", hour, ":", or_zero("M"), ":", or_zero("S"), found.get("z", "")]
