"""Find the table among the first rows of a sheet or a text file."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import mode

from spark_kmeans.errors import InputError
from spark_kmeans.read.dates import is_date
from spark_kmeans.read.formats import GAPS_IN_VALUES, regex
from spark_kmeans.read.numbers import WHOLE, is_number

Row = Sequence[str]  # cells without padding

_LOOKED_AT = 60
_TOTAL = regex(r"(?i)(?:grand )?(?:totals?|sum|summe|gesamt|totale?|totaal):?")


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    start: int  # the position of the first row of data


def find_header(
    rows: Sequence[Row], setting: bool | int | None = None, is_quoted: bool = False
) -> Header:
    """`setting` says that there is a header, or none, or gives its row counting from 1."""
    used = [i for i, row in enumerate(rows) if any(row)][:_LOOKED_AT]
    if not used:
        return Header((), len(rows))
    body = [rows[i] for i in used[len(used) // 2 :]]
    width = mode(len(row) for row in reversed(body))
    typed = [j for j, cells in enumerate(_columns(body)) if _holds_values(cells)]

    if isinstance(setting, int) and not isinstance(setting, bool):
        if setting > len(rows):
            raise InputError(f"input.header is row {setting}, but the file ends before it.")
        position, is_header = setting - 1, True
    else:
        position = _first_full_row(rows, used, body, typed)
        below = [rows[i] for i in used if i > position]
        is_header = _is_header(rows[position], below, typed) if setting is None else setting
    if not is_header:
        return Header(tuple(f"column_{j + 1}" for j in range(width)), position)

    names = list(rows[position])
    if len(names) < width and not any(any(row[len(names) :]) for row in body):
        names += [""] * (width - len(names))
    elif not any(names[width:]) and len(names) > width:
        names = names[:width]
    elif is_quoted and len(names) == width - 1 and _has_row_names(body):
        names = ["", *names]
    start = position + 1
    if start < len(rows) - 2 and _is_units(rows[start], typed):
        start += 1
    return Header(tuple(names), start)


def count_footer(rows: Sequence[Row], width: int) -> int:
    """How many of the last rows are totals or notes."""
    count = 0
    for row in reversed(rows[-6:][1:]):
        label = next(filter(None, row), "")
        is_note = width > 1 and len(row) == 1 and not _is_value(label)
        is_total = _TOTAL.fullmatch(label) and sum(label in other for other in rows) == 1
        if label and not (is_note or is_total):
            break
        count += 1
    return count


def _first_full_row(rows: Sequence[Row], used: list[int], body: list[Row], typed: list[int]) -> int:
    """Pass over titles and export details, which are narrow, and over names of column groups."""
    busy = max(map(_filled, body))
    best = next(i for i in used if _filled(rows[i]) >= busy)
    if not _is_names(rows[best], typed):
        # Years for names, or no header. pandas leaves the corner over its index empty.
        wide = [i for i in used if _filled(rows[i]) + (not rows[i][0]) > busy / 2]
        after_gaps = [i for above, i in pairwise(wide) if above + 1 < i <= best]
        is_narrow = len(rows[wide[0]]) < len(rows[best])
        best = after_gaps[-1] if after_gaps and is_narrow else wide[0]
    for above, position in pairwise(used[used.index(best) :]):
        row, gain = rows[position], _filled(rows[position]) - _filled(rows[best])
        if not _is_names(row, typed):
            break
        is_better = position > above + 1 or len(set(rows[best])) < len(set(row))
        if gain > 0 or (gain == 0 and (is_better or _has_values(rows[best], typed))):
            best = position
    return best


def _is_names(row: Row, typed: list[int]) -> bool:
    return bool(_present(row, typed)) and not _has_values(row, typed)


def _is_header(row: Row, below: Sequence[Row], typed: list[int]) -> bool:
    cells = _present(row, typed)
    if not cells:  # nothing but text: names do not come back as values
        pairs = zip(row, _columns(below), strict=False)
        return not any(cell and cell in column for cell, column in pairs)
    if not all(map(_is_value, cells)):
        return not _is_typo(cells)
    if len(cells) < 2 or not all(map(WHOLE.fullmatch, cells)):
        return False
    # Years, or pandas' 0, 1, 2, are names when they count up.
    counted = list(map(int, cells))
    are_years = counted == sorted(set(counted)) and 1800 <= counted[0] <= counted[-1] <= 2200
    return are_years or (counted == list(range(len(cells))) and len(cells) == _filled(row))


def _is_typo(cells: list[str]) -> bool:
    """One word among numbers with decimals is a bad value; among years it is a name."""
    values = list(filter(_is_value, cells))
    return len(values) == len(cells) - 1 > 2 and not all(map(WHOLE.fullmatch, values))


def _is_units(row: Row, typed: list[int]) -> bool:
    is_underline = any(row) and not "".join(row).strip("-=:")
    return is_underline or (len(_present(row, typed)) >= 2 and not _has_values(row, typed))


def _has_row_names(body: list[Row]) -> bool:
    """R writes no name over its row names, which are distinct words or count up."""
    cells = [row[0] for row in body]
    if all(map(WHOLE.fullmatch, cells)):
        return all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    return len(set(cells)) == len(cells) and not any(map(_is_value, cells))


def _present(row: Row, typed: list[int]) -> list[str]:
    return [row[j] for j in typed if j < len(row) and not _is_gap(row[j])]


def _columns(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    return list(zip_longest(*rows, fillvalue=""))


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_gap(cell: str) -> bool:
    return cell.lower() in GAPS_IN_VALUES


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _has_values(row: Row, typed: list[int]) -> bool:
    return any(map(_is_value, _present(row, typed)))


def _holds_values(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if not _is_gap(cell)][:9]
    return sum(map(_is_value, present)) > len(present) / 2
