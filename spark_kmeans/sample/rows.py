"""Rows on the driver, with weights that make them stand for the whole table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from spark_kmeans.model.plan import level_key


@dataclass(frozen=True)
class Sample:
    """A uniform draw, and perhaps the far-out rows, which then take the weight of their like."""

    values: pd.DataFrame  # by field name: floats with NaN for a gap, or trimmed text
    conditions: pd.DataFrame  # by the SQL of each fill rule's condition: whether it holds
    weights: np.ndarray
    is_uniform: np.ndarray
    table_rows: int
    padded: frozenset[str] = frozenset()  # the fields in which the table has spaces around text

    def __len__(self) -> int:
        return len(self.weights)

    def uniform(self, name: str) -> pd.Series:
        return self.values[name][self.is_uniform]

    def joined(self, far: Self, is_replaced: np.ndarray) -> Self:
        weights = np.where(is_replaced, 0.0, self.weights)
        weights *= max(self.table_rows - far.weights.sum(), 1) / weights.sum()
        return replace(
            self,
            values=pd.concat([self.values, far.values], ignore_index=True),
            conditions=pd.concat([self.conditions, far.conditions], ignore_index=True),
            weights=np.concatenate([weights, far.weights]),
            is_uniform=np.concatenate([self.is_uniform, far.is_uniform]),
        )

    def shuffled(self, names: Iterable[str], seed: int) -> Self:
        """Order the rows by their values in these columns, not by how the table was stored."""
        fingerprint = self.is_uniform.astype(np.uint64)
        for name in names:
            positions, keys = factorize(self.values[name])
            hashes = pd.util.hash_array(np.append(keys, "" if keys.dtype == object else np.nan))
            fingerprint = fingerprint * np.uint64(1_000_003) + hashes[positions]
        order = np.argsort(fingerprint)[np.random.default_rng(seed).permutation(len(self))]
        return replace(
            self,
            values=self.values.iloc[order].reset_index(drop=True),
            conditions=self.conditions.iloc[order].reset_index(drop=True),
            weights=self.weights[order],
            is_uniform=self.is_uniform[order],
        )

    def subset(self, is_usable: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Positions and weights of the first `size` usable uniform rows, and of the far ones."""
        return thinned(self.weights * is_usable, self.is_uniform, size)


def thinned(weights: np.ndarray, is_common: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Keep the first `size` common rows, which take the weight of the rest, and all other rows."""
    is_common = is_common & (weights > 0)
    positions = np.flatnonzero((weights > 0) & ~(is_common & (is_common.cumsum() > size)))
    scale = max(is_common.sum() / size, 1.0)
    return positions, weights[positions] * np.where(is_common[positions], scale, 1.0)


def factorize(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's position among the keys, -1 for a gap, and the keys, which may repeat."""
    positions, distinct = pd.factorize(values)
    if values.dtype.kind == "f":
        return positions, np.asarray(distinct)
    return positions, np.array([level_key(text) for text in distinct.tolist()], dtype=object)
