"""Numbers as people write them: 1.234,5 and $1,200 and 58.1% and (30)."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from spark_kmeans.expressions.nodes import (
    Node,
    all_of,
    any_of,
    call,
    cast,
    less,
    negate,
    times,
    when,
)
from spark_kmeans.read.formats import Format, matches, regex, trimmed

WHOLE = regex(r"[-+]?\d{1,18}")
CODE = regex(r"0\d+|\d{19,}|\+\d{8,}")  # a postcode, a long key, a phone number
EITHER_WAY = r"[^\d]*[1-9]\d{0,2}(?:[.,]\d{3})?[^\d]*|0"  # 1,234 may be 1234 or 1.234

_SPACES = " \xa0\u202f\u2009"
_MINUS = "-\u2212"
_UNIT = regex(r"(?:US|R|A|C|NZ|HK)?\$|[€£¥₹₩₽₺₪%]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|SEK|PLN|kr|zł")


@dataclass(frozen=True)
class Whole(Format):
    noun = "whole numbers"

    def parse(self, text: Node) -> Node:
        has_leading_zero = all_of(call("startswith", text, "0"), less(1, call("length", text)))
        return when(negate(has_leading_zero), cast(text, "bigint", or_null=True))


@dataclass(frozen=True)
class Real(Format):
    """Plain digits with a decimal mark, which need no regular expression."""

    noun = "numbers"
    decimal: str = "."

    @property
    def style(self) -> str:
        return self.decimal

    def parse(self, text: Node) -> Node:
        # Java would read `12d` and `3f` as numbers, and a point must not pass for a comma.
        if self.decimal == ",":
            return cast(call("translate", text, ",.dDfF", ".xxxxx"), "double", or_null=True)
        has_suffix = any_of(*(call("endswith", text, letter) for letter in "dDfF"))
        return when(negate(has_suffix), cast(text, "double", or_null=True))


@dataclass(frozen=True)
class Decorated(Real):
    """With thousands marks, a currency or percent sign, or an accountant's minus."""

    unit: str = ""

    def parse(self, text: Node) -> Node:
        digits = call("regexp_extract", text, _digits(self.decimal), 0)
        plain = call("translate", digits, self.decimal + _group_marks(self.decimal), ".")
        is_negative = call("rlike", trimmed(text), rf"^[^\d]*[{_MINUS}(]|-$")
        value = times(when(is_negative, -1.0, 1.0), cast(plain, "double", or_null=True))
        return when(matches(text, _decorated(self.decimal, self.unit).pattern), value)


def read_as(values: Mapping[str, float], decimal: str) -> tuple[Format, set[str]]:
    """Return the simplest format with this decimal mark, and the values that fit it."""
    whole = {value for value in values if WHOLE.fullmatch(value) and not CODE.fullmatch(value)}
    rest = values.keys() - whole
    plain = set(filter(_plain(decimal).fullmatch, rest))
    rest -= plain
    # One unit for a column: dollars among euros are not numbers of the same kind.
    units = Counter(found[0] for value in sorted(rest) if (found := _UNIT.search(value)))
    unit = units.most_common(1)[0][0] if units else ""
    if decorated := set(filter(_decorated(decimal, unit).fullmatch, rest)):
        return Decorated(decimal, unit), whole | plain | decorated
    return (Real(decimal) if plain else Whole()), whole | plain


def is_number(text: str) -> bool:
    return any(read_as({text: 1}, decimal)[1] for decimal in ".,")


def _group_marks(decimal: str) -> str:
    return ("," if decimal == "." else ".") + _SPACES + "'\u2019"


def _digits(decimal: str) -> str:
    mark = f"[{_group_marks(decimal)}]"
    lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}|" if decimal == "." else ""
    whole = rf"(?:{lakhs}[1-9]\d{{0,2}}(?:{mark}\d{{3}})+|\d+)"
    return rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


@cache
def _plain(decimal: str) -> re.Pattern[str]:
    return regex(rf"[-+]?(?:\d+[{decimal}]?\d*|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


@cache
def _decorated(decimal: str, unit: str) -> re.Pattern[str]:
    sign, space, unit = f"[{_MINUS}+]", f"[{_SPACES}]*", unit.replace("$", r"\$")
    before, after = f"(?:{unit}{space})?", f"(?:{space}{unit})?"
    amount = f"{before}{_digits(decimal)}{after}"
    signed = f"{sign}?{amount}|{before}{sign}{_digits(decimal)}|{amount}-"
    return regex(rf"{signed}|{before}\({amount}\)")
