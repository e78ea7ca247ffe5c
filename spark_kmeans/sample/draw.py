"""The passes that bring rows to the driver."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame

from spark_kmeans.errors import InputError
from spark_kmeans.expressions.nodes import (
    Node,
    any_of,
    call,
    fenced,
    less,
    over,
    plus,
    to_spark,
    verbatim,
    when,
)
from spark_kmeans.model.plan import Field
from spark_kmeans.sample.rows import Sample
from spark_kmeans.spark.frames import first_line, keep, kinds, quoted, readable, select

LONGEST_TEXT = 300  # characters; the driver needs no more to know free text

_PEEK_ROWS = 2_000
_FAR_ROWS = 1_000
_FAR_CAP = 100  # times the chance at the fence, or one typo would take all the draws


@dataclass(frozen=True)
class Sampler:
    frame: DataFrame
    rows: int
    fields: Sequence[Field]
    conditions: Sequence[str] = ()
    seed: int = 0
    hashed: Sequence[str] = ()  # columns that tell rows apart, so a hash can stand in for chance

    def uniform(self, size: int) -> Sample:
        frame, cells = self._cells()
        if size < self.rows:
            frame = frame.where(f"{self._chance(0)} < {size / self.rows:e}")
        found = select(frame, cells).toPandas()
        return self._sample(found, np.full(len(found), self.rows / max(len(found), 1)), True)

    def with_far_rows(self, sample: Sample, fields: Sequence[Field]) -> Sample:
        """Add the rows well outside the sample's range, where a rare group or a typo may lie.

        They are drawn with a chance that grows with their distance, and weighted by its inverse
        (priority sampling), so sums over the result still estimate the table's.
        """
        frame, cells = self._cells()
        values, types = readable(self.frame)[1], dict(self.frame.dtypes)
        is_replaced, are_outside, excesses = np.zeros(len(sample), dtype=bool), [], []
        for field in fields:
            drawn, value = sample.values[field.name].to_numpy(), values.number(field)
            low, high = _fences(drawn)
            is_replaced |= (drawn < low) | (drawn > high)
            unit = high - low if high > low else 1.0
            excesses += [over(plus(value, -high), unit), over(plus(value, -low), -unit)]
            # Parquet's statistics answer a plain comparison, so a clean file is not read at all.
            if types[field.column].endswith("int") and max(-low, high) < 2**53:
                are_outside += [
                    less(values.raw(field), math.ceil(low)),
                    less(math.floor(high), values.raw(field)),
                ]
            else:
                plain = values.raw(field) if types[field.column] in ("double", "float") else value
                are_outside += [less(plain, low), less(high, plain)]
        if not fields:
            return sample

        excess = fenced(call("greatest", *excesses))
        most = min(_FAR_ROWS, max(20, len(sample) // 4))
        frame = frame.where(to_spark(any_of(*are_outside)))
        found = (
            select(frame, {**cells, "excess": excess, "chance": verbatim(self._chance(1))})
            .where("excess > 0")
            .selectExpr(*cells, f"least(pow(1 + 2 * excess, 2), {_FAR_CAP}) AS reach", "chance")
        )
        found = found.orderBy(found.chance / found.reach).limit(most + 1).toPandas()
        # The first row not taken sets the bar that the others have passed.
        bar = (found.reach / found.chance).iloc[-1] if len(found) > most else 0.0
        found = found.iloc[:most]
        weights = np.maximum(1.0, bar / found.reach.to_numpy(float))
        return sample.joined(self._sample(found, weights, False), is_replaced)

    def _chance(self, stream: int) -> str:
        seed = self.seed * 2 + stream
        if not self.hashed:
            return f"rand({seed}L * 1000003)"
        plain = map(quoted, self.hashed)
        return f"(shiftrightunsigned(xxhash64({seed}L, {', '.join(plain)}), 11) + 0.5d) / {2**53}d"

    def _cells(self) -> tuple[DataFrame, Mapping[str, Node]]:
        frame, values = readable(self.frame)
        cells = [
            call("left", values.padded_text(field), LONGEST_TEXT)
            if field.kind == "text"
            else values.number(field)
            for field in self.fields
        ]
        cells += [when(values.condition(sql), True, False) for sql in self.conditions]
        return frame, {f"cell{i}": cell for i, cell in enumerate(cells)}

    def _sample(self, found: pd.DataFrame, weights: np.ndarray, is_uniform: bool) -> Sample:
        count = len(self.fields)
        values, padded = {}, set()
        for field, (_, cells) in zip(self.fields, found.items(), strict=False):
            if field.kind != "text":
                values[field.name] = cells.astype(float) + 0.0  # no -0.0
                continue
            texts = cells.str.strip(" ")
            values[field.name] = texts.where(texts != "", None)
            if (texts != cells)[cells.notna()].any():
                padded.add(field.name)
        conditions = found.iloc[:, count : count + len(self.conditions)].astype(bool)
        return Sample(
            pd.DataFrame(values, index=found.index),
            conditions.set_axis(list(self.conditions), axis=1),
            weights,
            np.full(len(found), is_uniform),
            self.rows,
            frozenset(padded),
        )


def _fences(values: np.ndarray) -> tuple[float, float]:
    """The range without its two most extreme rows at either end, and half of it more each side."""
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < 5:
        return 0.0, -1e-300  # every value is outside
    low, high = ordered[2].item(), ordered[-3].item()
    margin = (high - low) / 2 + 1e-12 * max(abs(low), abs(high))
    return low - margin, high + margin


def distinguishing_columns(frame: DataFrame, has_id: bool) -> list[str]:
    """The columns to hash; none if rows may repeat, as a hash takes all copies or none."""
    keys = [
        name
        for name, kind in frame.dtypes
        if re.fullmatch(r"string|int|bigint|decimal.*,0\)", kind)
    ]
    head = keep(frame, keys).take(_PEEK_ROWS) if keys and not has_id else []
    if has_id or any(len(set(cells)) > 0.99 * len(head) for cells in zip(*head, strict=True)):
        return sorted(name for name, kind in kinds(frame).items() if kind not in ("array", "other"))
    return []


def check_condition(frame: DataFrame, sql: str) -> None:
    try:
        frame.where(to_spark(when(readable(frame)[1].condition(sql), True))).columns  # noqa: B018
    except (AnalysisException, ParseException) as error:
        raise InputError(
            f"The fill condition {sql!r} does not run: {first_line(error)} Write it in Spark SQL, "
            "with odd names in backticks."
        ) from None
