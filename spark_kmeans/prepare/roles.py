"""Decide what each column is for, and say why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spark_kmeans.errors import InputError, counted, listing
from spark_kmeans.model.plan import DATE_KINDS, Category, Field, Number
from spark_kmeans.model.tables import FEATURE_ROLES
from spark_kmeans.prepare.levels import common_levels, count_levels
from spark_kmeans.prepare.requests import Requests
from spark_kmeans.read import names
from spark_kmeans.read.numbers import is_number
from spark_kmeans.sample.rows import Sample

MIXED = "numbers mixed with text"
ROW_NUMBER = "whole numbers that never repeat and leave few gaps, like row numbers"

_MOSTLY_DISTINCT = 0.85
_FEW_LEVELS = 30
_LEAST_COVERAGE = 0.2  # of the rows, by the levels that are not pooled
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Role:
    role: str
    reason: str
    fields: tuple[Number | Category, ...] = ()  # what is profiled; features, if the role says so

    @property
    def is_feature(self) -> bool:
        return self.role in FEATURE_ROLES


EMPTY, CONSTANT = Role("ignored", "empty"), Role("ignored", "constant")


def infer_roles(
    kinds: Mapping[str, str], fields: Sequence[Field], sample: Sample, requests: Requests
) -> dict[str, Role]:
    by_column: dict[str, list[Field]] = {name: [] for name in kinds}
    for field in fields:
        by_column[field.column].append(field)
    roles = {name: _role(name, kinds[name], by_column[name], sample, requests) for name in kinds}
    if not any(role.is_feature for role in roles.values()):
        # In a table of nothing else, evenly spaced numbers are the data.
        spaced = frozenset(name for name, role in roles.items() if role.reason == ROW_NUMBER)
        requests = replace(requests, named=requests.named | spaced)
        roles |= {
            name: _role(name, kinds[name], by_column[name], sample, requests) for name in spaced
        }
    return roles


def check_features(roles: Mapping[str, Role]) -> None:
    if not any(role.is_feature for role in roles.values()):
        raise nothing_varies(roles)


def nothing_varies(roles: Mapping[str, Role]) -> InputError:
    found = [f"{name}: {role.reason}" for name, role in roles.items()]
    return InputError(
        f"No column varies in a way that can be clustered ({listing(found)}). Check how the file "
        "was read with --dry-run, or name columns with --features."
    )


def mixed_columns(roles: Mapping[str, Role], requests: Requests) -> list[str]:
    return [
        f"Column {name!r} mixes numbers with text, so it is a category. If the text stands for "
        "gaps, list it in input.missing."
        for name, role in roles.items()
        if role.reason.startswith(MIXED) and name not in requests.categorical
    ]


def repeated_ids(roles: Mapping[str, Role], requests: Requests, sample: Sample) -> list[str]:
    """Only ids by name or by setting: place names and the like may well repeat."""
    ids = [name for name, role in roles.items() if role.role == "id" and name in sample.values]
    ids = [name for name in ids if name in requests.ids] or list(filter(names.names_an_id, ids))
    repeated = [name for name in ids if sample.uniform(name).dropna().duplicated().any()]
    if len(repeated) < len(ids):  # some column is the table's key
        repeated = [name for name in repeated if names.names_an_entity(name)]
    return [
        f"Ids repeat in {name!r}. If the rows are order lines, group them into customers with "
        "input.query; conf/rfm.toml shows how."
        for name in repeated
        if sample.values[name].dtype.kind != "f" or sample.values[name].abs().max() < 2**53
    ]


def _role(name: str, kind: str, fields: list[Field], sample: Sample, requests: Requests) -> Role:
    if name in requests.ids:
        return Role("id", "given as the id")
    if kind == "other":
        return Role("ignored", "nested or binary values")
    if not fields:
        return Role("ignored", "an array; name it in --features to use it")
    if kind == "array":
        numbers = tuple(Number(**field.model_dump()) for field in fields)
        return Role("numeric", f"an array of {counted(len(fields), 'number')}", numbers)

    role = _inferred(fields[0], sample, requests)
    if name in requests.excluded:
        reason = "excluded"
    elif requests.features and name not in requests.features and role.is_feature:
        reason = "not among the features given"
    else:
        return role
    few = [f for f in role.fields if isinstance(f, Number) or len(f.levels) <= _FEW_LEVELS]
    return Role("ignored", reason, tuple(few))


def _inferred(field: Field, sample: Sample, requests: Requests) -> Role:
    name, everything = field.name, sample.values[field.name].dropna()
    if everything.empty:
        return EMPTY
    values = sample.uniform(name).dropna()
    is_category = name in requests.categorical
    may_be_id = not (is_category or name in requests.named or name in requests.numeric)
    if field.kind == "text":
        return _text_role(field, values, sample, may_be_id)

    low, high = everything.min(), everything.max()
    is_lone = len(everything) == 1 < len(sample)
    if high - low <= _ROUNDING * max(abs(low), abs(high)) and not is_lone:
        return CONSTANT
    number = (Number(**field.model_dump()),)
    if field.kind in DATE_KINDS:
        return Role("date", "dates, used as a number of days", number)
    if is_category:
        return _category_role(field, count_levels(values), sample, "given as a category")
    if name in requests.numeric:
        return Role("numeric", "given as numbers", number)
    if not is_lone and everything.isin((0, 1)).all():
        return _category_role(field, count_levels(values), sample, "a flag")
    if len(values) > 1 and (values % 1 == 0).all() and may_be_id:
        if reason := _why_an_id(name, values.to_numpy(), sample.table_rows):
            return Role("id", reason)
        if names.names_a_code(name) or names.names_an_id(name):
            return _category_role(field, count_levels(values), sample, "codes, by the name")
    return Role("numeric", "one value only, so it has no say" if is_lone else "numbers", number)


def _is_named_id(name: str, distinct: int, rows: int) -> bool:
    """`store_id` with a dozen values is a category."""
    has_few = distinct <= min(_FEW_LEVELS, rows / 5) and not names.names_an_entity(name)
    return names.names_an_id(name) and not has_few


def _why_an_id(name: str, values: np.ndarray, table_rows: int) -> str | None:
    count, distinct, span = len(values), len(np.unique(values)), np.ptp(values) + 1
    hints = names.may_name_an_id(name) or names.names_a_code(name)
    if _is_named_id(name, distinct, count) or (hints and distinct > _MOSTLY_DISTINCT * count):
        return "named like an id"
    if distinct < count or count < 10 or names.names_a_measure(name):
        return None
    # Measurements would have repeated about this often by chance.
    collisions = count**2 / (2 * span)
    if (span <= 2 * table_rows and collisions >= 5) or 0.98 <= span / table_rows <= 1:
        return ROW_NUMBER
    is_fixed_width = values.min() >= 1e5 and len(f"{values.min():.0f}") == len(
        f"{values.max():.0f}"
    )
    if is_fixed_width and (collisions >= 12 or 1e7 <= values.min() > 100 * span):
        return "long whole numbers that never repeat"
    return None


def _text_role(field: Field, values: pd.Series, sample: Sample, may_be_id: bool) -> Role:
    distinct = values.nunique()
    if may_be_id and distinct > 1:
        some = values.drop_duplicates().sort_values().iloc[:: max(1, distinct // 500)].tolist()
        is_prose = np.mean([len(text.split()) for text in some]) >= 5
        is_sparse = len(values) < sample.is_uniform.sum() / 2
        if _is_named_id(field.name, distinct, len(values)):
            return Role("id", "named like an id")
        if is_prose and distinct > max(_FEW_LEVELS, len(values) / 4):
            return Role("ignored", "free text")
        if distinct > _MOSTLY_DISTINCT * len(values):
            if is_prose or is_sparse:
                return Role("ignored", "free text")
            has_digits = np.mean([is_number(text) for text in some[:50]]) > 0.5
            return Role(
                "id",
                "codes or numbers kept as text"
                if has_digits
                else "nearly every value is different",
            )
    counts = count_levels(values)
    if len(counts) == 1 and len(values) > 0.99 * sample.is_uniform.sum():
        return CONSTANT
    words = [text for text in counts.index[:_FEW_LEVELS] if not is_number(text)]
    is_mixed = words and counts[words].sum() < counts.iloc[:_FEW_LEVELS].sum() / 2
    what = MIXED if is_mixed else "text"
    return _category_role(field, counts, sample, what)


def _category_role(field: Field, counts: pd.Series, sample: Sample, what: str) -> Role:
    common = common_levels(counts, sample.table_rows)
    if common.empty or common.sum() < _LEAST_COVERAGE * counts.sum():
        return Role("ignored", f"too many rare levels ({len(counts):,} seen)")
    rare = len(counts) - len(common)
    pooled = f"; {rare:,} rare {'one is' if rare == 1 else 'ones are'} pooled" if rare else ""
    category = Category(**field.model_dump(), levels=tuple(common.index.tolist()))
    return Role("categorical", f"{what}, {counted(len(counts), 'level')}{pooled}", (category,))
