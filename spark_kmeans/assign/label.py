"""Add the label columns to a table. Fitting and scoring both go through here."""

from pyspark.sql import DataFrame

from spark_kmeans.assign.kernel import BLAME, with_nearest_two
from spark_kmeans.errors import InputError
from spark_kmeans.expressions.features import encode
from spark_kmeans.expressions.nearest import (
    FIRST,
    FIRST_COST,
    SECOND,
    SECOND_COST,
    farthest_number,
    nearest_two,
)
from spark_kmeans.expressions.nodes import (
    Node,
    call,
    case,
    cast,
    column,
    equal,
    less,
    node,
    over,
    pick,
    plus,
    times,
    when,
)
from spark_kmeans.expressions.values import Values
from spark_kmeans.model.saved import Geometry
from spark_kmeans.spark.frames import extend, readable, select, unfused

# Past this many products in a row, compiling them costs more than a trip through NumPy.
MAX_SQL_TERMS = 1_000


def label(frame: DataFrame, geometry: Geometry) -> DataFrame:
    """The frame's own columns, then LABEL_COLUMNS."""
    own = {name: column(name) for name in frame.columns}
    frame, held = unfused(frame)
    placed = located(frame, geometry)
    added = _label_columns(geometry, readable(frame)[1])
    return select(placed, own | added | {"cluster": when(held, added["cluster"])})


def located(frame: DataFrame, geometry: Geometry) -> DataFrame:
    """The frame with all working columns: the encoded fields, and the two nearest centres."""
    frame, values = readable(frame)
    if problems := values.problems(geometry.plan.inputs):
        raise InputError.of(list(problems.values()), "input")
    frame = extend(frame, [encode(geometry.plan, values)])
    if _is_small(geometry):
        return extend(frame, nearest_two(geometry))
    return with_nearest_two(frame, geometry)


def _label_columns(geometry: Geometry, values: Values) -> dict[str, Node]:
    cost, second_cost = column(FIRST_COST), column(SECOND_COST)
    names = [number.column for number in geometry.plan.numbers]
    is_outlier, blamed = node(False), node(None)
    if geometry.outlier_distance is not None:
        is_outlier = call("coalesce", less(geometry.outlier_distance**2, cost), False)
    if geometry.outlier_distance is not None and names:
        position = farthest_number(geometry, values) if _is_small(geometry) else column(BLAME)
        blamed = when(is_outlier, pick(names, position))
    ratio = case(
        [(equal(second_cost, 0.0), 1.0), (less(second_cost, cost), 1.0)], over(cost, second_cost)
    )
    return {
        "cluster": pick(geometry.clusters, column(FIRST)),
        "distance": call("sqrt", cost),
        "second_cluster": pick(geometry.clusters, column(SECOND)),
        "margin": plus(1.0, times(call("sqrt", ratio), -1.0)),
        "is_outlier": is_outlier,
        "outlier_column": cast(blamed, "text"),
    }


def _is_small(geometry: Geometry) -> bool:
    plan, k = geometry.plan, len(geometry.centres)
    terms = (len(plan.fields) + k) * plan.dimensions if plan.pca else len(plan.fields) * k
    return terms <= MAX_SQL_TERMS
