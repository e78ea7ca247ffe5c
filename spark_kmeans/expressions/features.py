"""The plan as column expressions: impute, encode and scale."""

from collections.abc import Sequence

import numpy as np

from spark_kmeans.expressions.nodes import (
    Node,
    Stage,
    all_of,
    call,
    case,
    column,
    equal,
    is_null,
    negate,
    over,
    pick,
    plus,
    times,
)
from spark_kmeans.expressions.values import Values, level
from spark_kmeans.model.plan import Category, Fill, Number, Plan

PREFIX = "_sk_"  # of every working column


def names(stem: str, count: int) -> list[str]:
    return [f"{PREFIX}{stem}{i}" for i in range(count)]


def encoded_names(plan: Plan) -> list[str]:
    return names("encoded", len(plan.fields))


def encode(plan: Plan, values: Values) -> list[Stage]:
    """End in one column per field: a scaled number, or a category's code.

    Both are null in a row that a fill rule drops. Dummies are never built here: whatever is
    linear in them is a look-up by code.
    """
    read, filled = names("read", len(plan.fields)), names("filled", len(plan.fields))
    stages: list[Stage] = [{}, {}, {}]
    for field, first, second, last in zip(
        plan.fields, read, filled, encoded_names(plan), strict=True
    ):
        if isinstance(field, Number):
            value = values.number(field)
            stages[0][first] = (
                value if field.gap_code is None else call("NULLIF", value, field.gap_code)
            )
            stages[1][second] = _filled(field.fills, column(first), is_null(column(first)), values)
            stages[2][last] = _scaled(field, column(second))
        else:
            stages[0][first] = values.key(field)
            stages[1][second] = code(field, column(first))
            is_gap = equal(column(second), field.missing)
            stages[2][last] = _filled(field.fills, column(second), is_gap, values, as_code=True)
    return stages


def code(category: Category, key: Node) -> Node:
    known = case(((level(each), i) for i, each in enumerate(category.levels)), category.other, key)
    return case([(is_null(key), category.missing)], known)


def linear(
    plan: Plan, inputs: Sequence[str], weights: np.ndarray, bias: float, dialect: str
) -> Node:
    """features @ weights + bias, from one input column per field."""
    terms = [
        times(column(name), weight)
        for name, weight in zip(inputs, weights[: len(plan.numbers)].tolist(), strict=False)
    ]
    codes = inputs[len(plan.numbers) :]
    for category, block, name in zip(plan.categories, plan.blocks, codes, strict=True):
        terms.append(pick((category.encoding() @ weights[block]).tolist(), column(name), dialect))
    return plus(*terms, float(bias))


def coordinates(plan: Plan, dialect: str = "spark") -> list[Node]:
    """A row's place in the space of the centres, from the encoded columns."""
    inputs = encoded_names(plan)
    if plan.pca:
        axes = np.array(plan.pca.components)
        return [linear(plan, inputs, axis, -axis @ plan.pca.mean, dialect) for axis in axes]
    dummies = [
        case([(equal(column(name), dummy.code), (1 - dummy.center) * dummy.factor),
              (negate(is_null(column(name))), -dummy.center * dummy.factor)])
        for category, name in zip(plan.categories, inputs[len(plan.numbers) :], strict=True)
        for dummy in category.dummies
    ]  # fmt: skip
    return [*map(column, inputs[: len(plan.numbers)]), *dummies]


def _filled(
    fills: Sequence[Fill], value: Node, is_gap: Node, values: Values, as_code: bool = False
) -> Node:
    branches = []
    for fill in fills:
        conditions = [values.condition(fill.where)] if fill.where else []
        if fill.by and fill.group is not None:
            conditions.append(equal(values.key(fill.by), level(fill.group)))
        filling = int(fill.value) if as_code and fill.value is not None else fill.value
        if not conditions:
            return case([(negate(is_gap), value), *branches], filling)
        branches.append((all_of(*conditions), filling))
    return case([(negate(is_gap), value), *branches], value) if branches else value


def _scaled(number: Number, value: Node) -> Node:
    if number.log_unit is not None:
        size = call("LN", plus(1.0, over(call("ABS", value), number.log_unit)))
        value = times(call("SIGN", value), size)
    return times(plus(value, -number.center), number.factor)
