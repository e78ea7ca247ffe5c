"""The one grouped pass over the labels, behind every exact figure of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pyspark.sql import DataFrame

from spark_kmeans.assign.tally import Tally, tally
from spark_kmeans.expressions.nodes import Node, column, is_null, negate, pick, plus, when
from spark_kmeans.expressions.values import Values
from spark_kmeans.model.plan import Category, Field, Number
from spark_kmeans.model.saved import Geometry
from spark_kmeans.prepare.learn import Prepared
from spark_kmeans.spark.frames import readable

_RULES_PER_CELL = 6  # as the bits of one code


@dataclass(frozen=True)
class Sizes:
    """By the centre's position."""

    rows: np.ndarray
    wcss: np.ndarray
    outliers: np.ndarray
    spreads: np.ndarray  # the mean squared distance of the rows that are no outliers
    mean_distance: float  # of those too
    dropped: int

    @staticmethod
    def cells() -> list[tuple[Node, float]]:
        distance, is_outlier = column("distance"), column("is_outlier")
        return [(when(negate(is_outlier), distance), 0.0), (when(is_outlier, distance), 0.0)]

    @classmethod
    def of(cls, sums: Tally, total_rows: int) -> "Sizes":
        """From a tally whose first numbers are `cells`."""
        counts = sums.counts[:-1, :2].astype(int)
        squares = np.nan_to_num(sums.squares + sums.counts * sums.means**2)[:-1, :2]
        return cls(
            rows=counts.sum(axis=1),
            wcss=squares.sum(axis=1),
            outliers=counts[:, 1],
            spreads=squares[:, 0] / counts[:, 0].clip(1),
            mean_distance=float(np.nan_to_num(sums.overall()[1][0])),
            dropped=total_rows - int(counts.sum()),
        )


@dataclass(frozen=True)
class Totals:
    sizes: Sizes
    sums: Tally
    numbers: Mapping[str, int]  # by field name: its position in `sums`
    levels: Mapping[str, np.ndarray]  # by field name: (clusters + 1, codes) counts
    present: Mapping[str, int]  # by column: how many rows have a value
    rule_hits: np.ndarray  # (clusters + 1, rules)


def cluster_position(geometry: Geometry) -> Node:
    """In labels: the position of the row's centre."""
    positions = dict(zip(geometry.clusters, range(len(geometry.centres)), strict=True))
    return pick([positions.get(number) for number in range(max(positions) + 1)], column("cluster"))


def count_totals(
    labels: DataFrame, geometry: Geometry, prepared: Prepared, rules: Sequence[Node]
) -> Totals:
    sample, (labels, values) = prepared.sample, readable(labels)
    categories = [field for field in prepared.profiled if isinstance(field, Category)]
    numbers = _numbers(prepared)
    described = {field.column for field in (*numbers, *categories)}
    others = [name for name in prepared.roles if name not in described]

    batches = [rules[i : i + _RULES_PER_CELL] for i in range(0, len(rules), _RULES_PER_CELL)]
    sums = tally(
        labels,
        cluster_position(geometry),
        len(geometry.centres),
        numbers=[
            *Sizes.cells(),
            *(
                (values.number(f), float(np.nan_to_num(sample.values[f.name].median())))
                for f in numbers
            ),
            # Of the other columns only the gaps are counted.
            *((when(_is_gap(name, values), 0.0), 0.0) for name in others),
        ],
        coded=[
            *((values.code(c), c.missing + 1) for c in categories),
            *(
                (plus(*(when(rule, 2**i, 0) for i, rule in enumerate(b))), 2 ** len(b))
                for b in batches
            ),
        ],
    )
    counts = sums.counts.sum(axis=0).astype(int).tolist()[2:]
    levels = {category.name: each for category, each in zip(categories, sums.codes, strict=False)}
    present = {field.column: count for field, count in zip(numbers, counts, strict=False)}
    present |= {
        name: sample.table_rows - gaps
        for name, gaps in zip(others, counts[len(numbers) :], strict=True)
    }
    present |= {name: int(each[:, :-1].sum()) for name, each in levels.items()}
    hits = [
        each @ (np.arange(each.shape[1])[:, None] >> np.arange(len(batch)) & 1)
        for each, batch in zip(sums.codes[len(categories) :], batches, strict=False)
    ]
    return Totals(
        sizes=Sizes.of(sums, sample.table_rows),
        sums=sums,
        numbers={field.name: 2 + i for i, field in enumerate(numbers)},
        levels=levels,
        present=present,
        rule_hits=np.hstack(hits),
    )


def _numbers(prepared: Prepared) -> list[Field]:
    """The profiled numbers, and those that only `columns` gives figures for."""
    numbers: list[Field] = []
    for name, role in prepared.roles.items():
        if role.reason == "constant" and prepared.sample.values[name].dtype.kind == "f":
            numbers.append(Field(column=name, kind="number"))
        numbers += [f for f in role.fields if isinstance(f, Number) or f.kind != "text"]
    return numbers


def _is_gap(name: str, values: Values) -> Node:
    kind = values.sources[name].kind
    if kind in ("array", "other"):
        return is_null(column(name))
    field = Field(column=name, kind=kind)  # type: ignore[arg-type]
    return is_null(values.text(field) if kind == "text" else values.number(field))
