"""The passes that bring rows to the driver."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame

from spark_kmeans.errors import InputError
from spark_kmeans.expressions.features import encode, encoded_names
from spark_kmeans.expressions.nodes import Node, call, column, plus, times, to_spark, verbatim, when
from spark_kmeans.model.plan import Field, Number, Plan
from spark_kmeans.sample.rows import Sample
from spark_kmeans.spark.frames import extend, first_line, keep, kinds, quoted, readable, select

LONGEST_TEXT = 300  # characters; the driver needs no more to know free text

_PEEK_ROWS = 2_000
_FAR_ROWS = 1_000
_FAR_CAP = 100  # times the threshold, or one typo would take all the draws


@dataclass(frozen=True)
class Sampler:
    frame: DataFrame
    rows: int
    fields: Sequence[Field]
    conditions: Sequence[str] = ()
    seed: int = 0
    by_content: bool = False  # rows differ, so a hash of each can stand in for chance

    def uniform(self, size: int) -> Sample:
        frame, cells = self._cells()
        if size < self.rows:
            frame = frame.where(f"{self._chance(0)} < {size / self.rows:e}")
        found = select(frame, cells).toPandas()
        return self._sample(found, np.full(len(found), self.rows / max(len(found), 1)), True)

    def with_far_rows(self, sample: Sample, yardsticks: Sequence[Number]) -> Sample:
        """Add the rows beyond the sample's edge, where a rare group or a typo may lie.

        They are drawn with a chance that grows with their distance, and weighted by its inverse
        (priority sampling), so sums over the result still estimate the table's.
        """
        if not yardsticks:
            return sample
        norms = sum(
            np.nan_to_num(number.encode(number.values(sample.values[number.name]))) ** 2
            for number in yardsticks
        )
        edge = np.sort(norms)[-min(len(sample), max(3, len(sample) // 10_000))] * (1 + 1e-9) + 1e-9

        frame, cells = self._cells()
        plan = Plan(numbers=tuple(yardsticks))
        frame = extend(frame, encode(plan, readable(self.frame)[1]))
        squares = [times(column(name), column(name)) for name in encoded_names(plan)]
        norm = plus(*(call("coalesce", square, 0.0) for square in squares))
        most = min(_FAR_ROWS, max(20, len(sample) // 4))
        found = (
            select(frame, {**cells, "size": norm, "chance": verbatim(self._chance(1))})
            .where(f"size > {edge:.17e}")
            .selectExpr(*cells, f"least(size, {max(edge, 1) * _FAR_CAP:e}) AS size", "chance")
        )
        found = found.orderBy(found.chance / found["size"]).limit(most + 1).toPandas()
        # The first row not taken sets the bar that the others have passed.
        bar = (found["size"] / found.chance).iloc[-1] if len(found) > most else 0.0
        found = found.iloc[:most]
        weights = np.maximum(1.0, bar / found["size"].to_numpy(float))
        return sample.joined(self._sample(found, weights, False), is_replaced=norms > edge)

    def _chance(self, stream: int) -> str:
        seed = self.seed * 2 + stream
        if not self.by_content:
            return f"rand({seed}L * 1000003)"
        plain = [
            quoted(name)
            for name, kind in kinds(self.frame).items()
            if kind not in ("array", "other")
        ]
        return f"(shiftrightunsigned(xxhash64({seed}L, {', '.join(plain)}), 11) + 0.5d) / {2**53}d"

    def _cells(self) -> tuple[DataFrame, Mapping[str, Node]]:
        frame, values = readable(self.frame)
        cells = [
            call("left", values.text(field), LONGEST_TEXT)
            if field.kind == "text"
            else values.number(field)
            for field in self.fields
        ]
        cells += [when(values.condition(sql), True, False) for sql in self.conditions]
        return frame, {f"cell{i}": cell for i, cell in enumerate(cells)}

    def _sample(self, found: pd.DataFrame, weights: np.ndarray, is_uniform: bool) -> Sample:
        count = len(self.fields)
        values = {
            field.name: cells if field.kind == "text" else cells.astype(float) + 0.0  # no -0.0
            for field, (_, cells) in zip(self.fields, found.items(), strict=False)
        }
        conditions = found.iloc[:, count : count + len(self.conditions)].astype(bool)
        return Sample(
            pd.DataFrame(values, index=found.index),
            conditions.set_axis(list(self.conditions), axis=1),
            weights,
            np.full(len(found), is_uniform),
            self.rows,
        )


def has_distinct_rows(frame: DataFrame) -> bool:
    """Whether some column looks like an id. A hash would take all copies of a row, or none."""
    types = dict(frame.dtypes)
    names = [
        name
        for name, kind in types.items()
        if kind in ("string", "int", "bigint") or kind.endswith(",0)")
    ]
    head = keep(frame, names).take(_PEEK_ROWS) if names else []
    return any(len(set(cells)) > 0.99 * len(head) for cells in zip(*head, strict=True))


def check_condition(frame: DataFrame, sql: str) -> None:
    try:
        frame.where(to_spark(when(readable(frame)[1].condition(sql), True))).columns  # noqa: B018
    except (AnalysisException, ParseException) as error:
        raise InputError(
            f"The fill condition {sql!r} does not run: {first_line(error)} Write it in Spark SQL, "
            "with odd names in backticks."
        ) from None
