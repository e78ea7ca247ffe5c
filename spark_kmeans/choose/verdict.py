"""Whether the clusters are real groups or slices of one cloud."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spark_kmeans.choose.gaps import CLEAR_DENSITY, find_gaps, measurements
from spark_kmeans.choose.reference import excess_tightness
from spark_kmeans.sweep.geometry import nearest
from spark_kmeans.sweep.runtime import single_threaded

MOST_BORDERS = 0.75
SUGGESTIVE = 2.0  # standard errors
CONCLUSIVE = 3.5
BEYOND_DOUBT = 4.0  # for one dip among many borders to count on its own
NOTABLY_TIGHTER = 0.04
FAR_TIGHTER = 0.25
FEW_ROWS_PER_CLUSTER = 12


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["natural", "weak", "none"]
    reason: str


@single_threaded()
def judge(
    points: np.ndarray, weights: np.ndarray, centres: np.ndarray, categories: list[slice], seed: int
) -> Verdict:
    """Look for gaps between the clusters and, failing that, for unusual tightness."""
    rng = np.random.default_rng(seed)
    numbers = measurements(points, weights, categories, rng)
    gaps = find_gaps(numbers, weights, nearest(points, centres)[0])
    borders = len(gaps.evidence)
    if borders == 0:
        return Verdict("none", "All rows are in one segment, so there is nothing to tell apart.")
    # In a small table no single border is conclusive, but all of them together can be.
    is_deep = (gaps.density <= CLEAR_DENSITY) & (gaps.evidence >= SUGGESTIVE)
    clear = int(is_deep.sum())
    if clear >= MOST_BORDERS * borders and np.linalg.norm(gaps.evidence) >= CONCLUSIVE:
        return Verdict(
            "natural",
            f"The segments are separate groups: there is a clear gap at {_of(clear, borders)}.",
        )
    if gaps.evidence.max() >= BEYOND_DOUBT:
        dips = int((gaps.is_dip | is_deep).sum())
        return Verdict(
            "weak",
            f"There is real structure, but segments overlap: the rows thin out at "
            f"{_of(dips, borders)}, with a clear gap at {clear or 'none'}.",
        )
    excess, margin = excess_tightness(points, weights, borders + 1, categories, rng)
    if excess < max(margin, NOTABLY_TIGHTER):
        if len(points) < FEW_ROWS_PER_CLUSTER * len(centres):
            reason = f"{len(points)} rows are too few to show that the segments are real groups."
            return Verdict("none", reason)
        return Verdict(
            "none",
            "The segments are slices of one cloud: no gap was found between them, and they are "
            "about as tight as those of similar data without groups.",
        )
    tighter = f"{excess:.0%} tighter than those of similar data without groups"
    # Gaps cannot be measured in a table of categories, so tightness is all the evidence there is.
    if numbers.shape[1] == 0 and excess >= FAR_TIGHTER:
        return Verdict("natural", f"The segments are separate groups: they are {tighter}.")
    return Verdict(
        "weak", f"There is some structure: the segments are {tighter}, but run into each other."
    )


def _of(count: int, borders: int) -> str:
    if borders == 1:
        return "the border between the two"
    return f"{count} of the {borders} borders between neighbours"
