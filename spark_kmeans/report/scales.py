"""The range and the ticks of an axis."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from spark_kmeans.report import formats

Kind = Literal["number", "whole", "date", "log"]
SMALLEST_GROUP = 5  # Fewer rows than this, far from the rest, do not stretch an axis.


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    kind: Kind = "number"
    knee: float = 1.0  # A log scale is straight below this value, so that it can show zero.

    @classmethod
    def covering(
        cls, values: ArrayLike, kind: Kind = "number", pad: float = 0.05, knee: float = 1.0
    ) -> "Scale":
        """Reach a little beyond all of the values."""
        values = np.asarray(values, dtype=float)
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        if high - low <= 1e-12 * abs(high):
            room = 1.0 if kind == "date" else abs(high) / 10 or 1.0
            return cls(low - room, high + room, kind, knee)
        tight = cls(low, high, kind, knee)
        low, high = tight.values_at([-pad, 1 + pad])
        return cls(low, high, kind, knee)

    @classmethod
    def of_rows(
        cls, values: np.ndarray, clusters: np.ndarray, is_date: bool = False, may_log: bool = True
    ) -> "Scale":
        """Cover the bulk of the rows and every real cluster, but no wild outlier."""
        known = np.isfinite(values)
        values, clusters = values[known], clusters[known]
        if len(values) < 2 * SMALLEST_GROUP:
            return cls.covering(values, "date" if is_date else "number")
        low, high = _bulk(values)
        if may_log and not is_date and _has_long_tail(values, low, high):
            knee = float(np.quantile(values[values > 0], 0.02))
            logs = np.arcsinh(values / knee)
            return cls.covering(values[_are_near(logs, clusters)], "log", knee=knee)
        kind: Kind = "date" if is_date else "whole" if (values % 1 == 0).all() else "number"
        return cls.covering(values[_are_near(values, clusters)], kind)

    def covers(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high)

    def fractions(self, values: ArrayLike) -> np.ndarray:
        """Where values lie: 0 at the low end and 1 at the high end."""
        low, high = self._straighten([self.low, self.high])
        return (self._straighten(values) - low) / (high - low)

    def values_at(self, fractions: ArrayLike) -> np.ndarray:
        low, high = self._straighten([self.low, self.high])
        straight = low + np.asarray(fractions) * (high - low)
        return np.sinh(straight) * self.knee if self.kind == "log" else straight

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Round values inside the range, with their labels."""
        if self.kind == "date":
            return _date_ticks(self.low, self.high, most)
        if self.kind == "log" and len(powers := self._powers_of_ten(most)) > 1:
            return [(value, formats.number(value)) for value in powers]
        values = _round_values(self.low, self.high, most, self.kind == "whole")
        return [(value, formats.number(value, digits=10)) for value in values]

    def _powers_of_ten(self, most: int) -> list[float]:
        first = np.ceil(np.log10(max(self.low, self.knee)))
        powers = 10 ** np.arange(first, np.floor(np.log10(self.high)) + 1)
        values = [0.0] * int(self.low <= 0) + powers.tolist()
        return values[:: max(1, -(-len(values) // (most + 1)))]

    def _straighten(self, values: ArrayLike) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        return np.arcsinh(values / self.knee) if self.kind == "log" else values


def _bulk(values: np.ndarray) -> tuple[float, float]:
    """The range without the outer 2% at each end, and always without the two extremes."""
    ordered, cut = np.sort(values), max(1, len(values) // 50)
    return ordered[cut], ordered[-1 - cut]


def _has_long_tail(values: np.ndarray, low: float, high: float) -> bool:
    middle = np.median(values)
    return values.min() >= 0 and middle > low and high - middle > 8 * (middle - low)


def _are_near(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    low, high = _bulk(values)
    for cluster in np.unique(clusters[(values < low) | (values > high)]):
        if len(members := values[clusters == cluster]) >= SMALLEST_GROUP:
            middle = np.median(members)
            low, high = min(low, middle), max(high, middle)
    reach = 0.6 * (high - low) or np.inf
    return (values >= low - reach) & (values <= high + reach)


def _round_values(low: float, high: float, most: int, whole: bool) -> list[float]:
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
    values = np.asarray(locator.tick_values(low, high))
    values[abs(values) < 1e-9 * (high - low)] = 0
    return [value for value in values.tolist() if low <= value <= high]


def _date_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Ticks on whole years, months, days or hours: the largest unit that gives two."""
    for unit, days, shown in (("Y", 365.25, "Y"), ("M", 30.44, "M"), ("D", 1, "D")):
        if high - low >= 2.2 * days and max(-low, high) < 1e8:
            counts = np.array(_round_values(low / days, high / days, most, whole=True))
            starts = counts.astype(int).astype(f"datetime64[{unit}]").astype("datetime64[D]")
            return [(day, formats.date(day, shown)) for day in starts.astype(int).tolist()]
    hours = _round_values(24 * low, 24 * high, max(1, most // 2), whole=True)
    return [(hour / 24, formats.date(hour / 24, "m")) for hour in hours]
