"""Count the rows and values that did not read cleanly, and decide whether to go on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame

from spark_kmeans.errors import InputError, Quoting, counted
from spark_kmeans.expressions.nodes import call, column, is_in, to_spark
from spark_kmeans.read import raw
from spark_kmeans.read.formats import GAPS_IN_VALUES, Format, Undecided, trimmed
from spark_kmeans.read.guess import BAD_SHARE, Counts

BAD = "_sk_bad"  # for a row with a value that did not parse, such text by checked column

_BUCKETS = 64  # distinct examples kept for a column, at most
_EXAMPLE_LENGTH = 200
_MEND_VALUES = "Mend them, or name them in input.missing, or the column in columns.categorical."
_MEND_FIELDS = "Quote the cells that hold the separator, or set input.separator or input.header."


@dataclass(frozen=True)
class Audit:
    rows: int
    values: Mapping[str, Counts]  # by column: examples of misfits, weighted to their full count
    flaws: Mapping[int, tuple[int, str]]  # by flaw: the count and an example


def audit(frame: DataFrame, checked: Sequence[str], missing: Collection[str]) -> Audit:
    """One pass, with a bounded result however many values are bad."""
    has_flaws = raw.FLAW in frame.columns
    flaw, text = (raw.FLAW, raw.FLAWED_TEXT) if has_flaws else ("int(null)", "string(null)")
    is_data = f"{flaw} IS NULL OR {flaw} NOT IN ({raw.NOT_DATA}, {raw.MALFORMED})"
    bad = f"if({is_data}, {BAD}, null)" if checked else "null"
    # Position 0 is the row itself; the others are its misfits.
    cells = f"concat(array(coalesce({text}, '')), coalesce({bad}, array()))"
    gaps = sorted(GAPS_IN_VALUES | {word.lower() for word in missing})
    found = (
        frame.selectExpr(f"{flaw} AS flaw", f"posexplode_outer({cells}) AS (position, text)")
        .selectExpr("flaw", "position", f"{to_spark(trimmed(column('text')))} AS text")
        .where(f"position = 0 OR NOT {to_spark(is_in(call('lower', column('text')), gaps))}")
        .selectExpr(
            "position",
            f"if(position = 0, flaw, pmod(hash(text), {_BUCKETS})) AS kind",
            f"left(text, {_EXAMPLE_LENGTH}) AS text",
        )
    )
    # Aggregating text needs a sort, so examples are fetched only when there are some.
    groups = found.groupBy("position", "kind").count().collect()
    counts = {(position, kind): count for position, kind, count in groups}
    examples = {}
    if set(counts) - {(0, None)}:
        flawed = found.where("kind IS NOT NULL").groupBy("position", "kind").agg({"text": "max"})
        examples = {(position, kind): text for position, kind, text in flawed.collect()}

    values: dict[str, dict[str, float]] = {}
    for (position, kind), count in sorted(item for item in counts.items() if item[0][0]):
        values.setdefault(checked[position - 1], {})[examples[position, kind]] = count
    of_rows = {kind: count for (position, kind), count in counts.items() if position == 0}
    return Audit(
        rows=sum(n for kind, n in of_rows.items() if kind not in (raw.NOT_DATA, raw.MALFORMED)),
        values=values,
        flaws={kind: (n, examples[0, kind]) for kind, n in of_rows.items() if kind is not None},
    )


def review(found: Audit, formats: Mapping[str, Format]) -> list[str]:
    """Return what to tell the user, or raise if the table cannot be trusted."""
    notices: list[str] = []
    problems: list[str] = []

    def report(count: int, what: str, example: str, outcome: str, remedy: str) -> None:
        if count > max(1, BAD_SHARE * found.rows) or count * 2 >= found.rows:
            problems.append(Quoting(what, example, f"; at most {BAD_SHARE:.0%} may. {remedy}"))
        else:
            notices.append(Quoting(what, example, f"; {outcome}."))

    for name, form in formats.items():
        misfits = found.values.get(name, {})
        if isinstance(form, Undecided) and form.question:
            problems.append(f"Column {name!r} has {form.question}, or --exclude the column.")
        elif count := round(sum(misfits.values())):
            what = (
                f"Column {name!r} holds {form.noun}, but {_rows_have(count, found)} another value"
            )
            example = max(misfits, key=lambda value: misfits[value])
            report(count, what, example, "it counts as missing", _MEND_VALUES)
    for flaw, (count, text) in sorted(found.flaws.items()):
        have = _rows_have(count, found)
        if flaw == raw.NOT_DATA:
            what = f"Left out {counted(count, 'row')} with no data"
            notices.append(Quoting(what, text, ".") if text.strip(",;|\t ") else f"{what}.")
        elif flaw == raw.SHORT:
            notices.append(Quoting(f"{have} too few fields", text, "; the rest count as missing."))
        elif flaw == raw.LONG:
            report(count, f"{have} too many fields", text, "the surplus is not read", _MEND_FIELDS)
        elif flaw == raw.MALFORMED:
            report(count, f"{have} no valid JSON", text, "they are left out", "Mend them.")
        elif flaw == raw.OPEN_QUOTE:
            problems.append(Quoting(f"{have} a quote that is not closed", text, ". Close it."))
        else:
            what = f"The file starts as ASCII, but {have} bytes that are not UTF-8"
            problems.append(Quoting(what, text, ". Set input.encoding, perhaps to windows-1252."))
    if problems:
        raise InputError.of(problems, "input")
    return notices


def _rows_have(count: int, found: Audit) -> str:
    return f"{count:,} of {found.rows:,} rows {'has' if count == 1 else 'have'}"
