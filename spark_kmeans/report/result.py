"""The output tables, with the look-ups that plots and page share."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from spark_kmeans.model.tables import FEATURE_ROLES, MISSING_LEVEL, SAMPLE_COLUMNS
from spark_kmeans.report import formats
from spark_kmeans.report.scales import Scale

ADDED_TO_SAMPLE = {"cluster", "distance", "is_outlier", *SAMPLE_COLUMNS}


class Result:
    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.run = tables["run"].iloc[0]
        self.clusters = tables["clusters"].sort_values("cluster")
        self.centroids = tables["centroids"]
        self.metrics = tables["metrics"].sort_values("k")
        self.profiles = tables["profiles"]
        self.columns = tables["columns"]
        self.correlations = tables["correlations"]
        self.migration = tables.get("migration")
        sample = tables["sample"]
        self.sample = sample[sample["cluster"].notna()]
        self.labels = self.sample["cluster"].to_numpy(dtype=int)
        self.names: dict[int, str] = dict(
            zip(self.clusters["cluster"].tolist(), self.clusters["name"].fillna(""), strict=True)
        )
        self._column_rows = {row["column"]: row for row in self.columns.to_dict("records")}
        self._scales: dict[str, Scale] = {}

    def is_feature(self, column: str) -> bool:
        return self._row_of(column).get("role") in FEATURE_ROLES

    def is_date(self, column: str) -> bool:
        row = self._row_of(column)
        return row.get("role") == "date" or row.get("type") in ("date", "timestamp")

    def show(self, column: str, value: float) -> str:
        """A value of a column, as text."""
        row = self._row_of(column)
        mean, spread = row.get("mean", np.nan), row.get("std", np.nan)
        if self.is_date(column):
            return formats.date(
                value, "m" if row.get("type") == "timestamp" and spread < 2 else "D"
            )
        # Values that vary little for their size, such as a city's latitudes, need more digits.
        is_narrow = abs(mean) > 10 * spread > 0
        extra = min(7, int(np.log10(abs(mean) / spread))) if is_narrow else 0
        return formats.number(value, 3 + extra)

    def values(self, column: str) -> np.ndarray:
        """A numeric column of the sample, with NaN for gaps and infinities."""
        values = floats(self.sample[column])
        return np.where(np.isfinite(values), values, np.nan)

    def levels(self, column: str, most: int) -> tuple[np.ndarray, list[str], np.ndarray]:
        """The commonest levels: each row's place among them (or -1), their names and counts."""
        values = self.sample[column].astype("string").fillna(MISSING_LEVEL)
        counts = values.value_counts().head(most)
        return counts.index.get_indexer(values), counts.index.tolist(), counts.to_numpy(dtype=int)

    def scale(self, column: str) -> Scale:
        if column not in self._scales:
            scale = Scale.of_rows(self.values(column), self.labels, self.is_date(column))
            self._scales[column] = scale
        return self._scales[column]

    @cached_property
    def traits(self) -> pd.DataFrame:
        """The profiles, with `strength`: the part of a variance that one cluster accounts for."""
        shares = self.profiles["cluster"].map(self.clusters.set_index("cluster")["share"])
        effects = np.nan_to_num(floats(self.profiles["effect"]), posinf=0, neginf=0)
        return self.profiles.assign(effect=effects, strength=floats(shares) * effects**2)

    @cached_property
    def importance(self) -> dict[str, float]:
        """How well the clusters explain each input column of the sample."""
        # An array's elements have no row in `columns`; for a number, the two measures agree.
        strengths = self.traits.groupby("column", sort=False)["strength"].sum().to_dict()
        stated = self.columns.set_index("column")["importance"].dropna().to_dict()
        return {
            name: stated.get(name, strength)
            for name, strength in strengths.items()
            if name in self.sample and name not in ADDED_TO_SAMPLE
        }

    @cached_property
    def ranked(self) -> list[str]:
        """The sample's input columns: features first, and those that separate best first."""
        importance = self.importance
        return sorted(importance, key=lambda name: (not self.is_feature(name), -importance[name]))

    @cached_property
    def numbers(self) -> list[str]:
        """The ranked columns that hold numbers or dates."""
        categories = set(self.categories)
        has_values = self.sample.notna().any().to_dict()
        return [name for name in self.ranked if name not in categories and has_values[name]]

    @cached_property
    def categories(self) -> list[str]:
        with_levels = set(self.profiles.loc[self.profiles["level"].notna(), "column"].unique())
        return [name for name in self.ranked if name in with_levels]

    def _row_of(self, column: str) -> dict:
        """An array's element, such as `emb[3]`, goes by the row of its array."""
        rows = self._column_rows
        return rows.get(column) or rows.get(column.rpartition("[")[0], {})


def floats(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=float, na_value=np.nan)
