"""How many rows the driver works on. No size grows with the table."""

from dataclasses import dataclass

from spark_kmeans.config.settings import Cluster
from spark_kmeans.errors import InputError

_SWEEP_ROWS, _SWEEP_ROWS_PER_CLUSTER, _SWEEP_CELLS = 20_000, 1_000, 6_000_000
_DRAWN_PER_SWEPT, _DRAWN_CELLS = 5, 16_000_000
_FEWEST_PER_CLUSTER = 20
MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class SampleSizes:
    swept: int  # rows on which every k is fitted
    drawn: int  # rows on which the plan is learned and the chosen k is polished

    @classmethod
    def of(cls, settings: Cluster, columns: int) -> "SampleSizes":
        k, columns = max(settings.k), max(columns, 1)
        if isinstance(asked := settings.sample_rows, int):
            return cls(asked, asked)
        wanted = max(_SWEEP_ROWS, _SWEEP_ROWS_PER_CLUSTER * k)
        swept = min(wanted, max(_SWEEP_CELLS // columns, _FEWEST_PER_CLUSTER * k))
        return cls(swept, max(swept, min(_DRAWN_PER_SWEPT * wanted, _DRAWN_CELLS // columns)))


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"A sample of {rows:,} rows and {columns:,} columns is past the driver's limit of "
            f"{MAX_CELLS:,} values. Lower cluster.sample_rows or k, or use fewer columns."
        )
