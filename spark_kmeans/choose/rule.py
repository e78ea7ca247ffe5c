"""Choose the number of clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spark_kmeans.choose.auto import choose_automatically
from spark_kmeans.sweep.runtime import single_threaded

# The name of each index for a reader, and 1 if more is better or -1 if less is.
INDICES = {
    "silhouette": ("silhouette", 1),
    "silhouette_euclidean": ("Euclidean silhouette", 1),
    "calinski_harabasz": ("Calinski-Harabasz index", 1),
    "davies_bouldin": ("Davies-Bouldin index", -1),
    "stability": ("stability under resampling", 1),
}


@dataclass(frozen=True)
class Choice:
    k: int
    runner_up: int | None
    reason: str
    at_range_end: bool  # a wider range could plausibly change the answer


@single_threaded()
def choose_k(
    metrics: pd.DataFrame,
    points: np.ndarray,
    weights: np.ndarray,
    solutions: dict[int, np.ndarray],
    categories: list[slice],
    how: str | int,
    seed: int,
) -> Choice:
    """Choose by `how`: "auto", "elbow", the name of an index in `metrics`, or a k of the sweep."""
    if not isinstance(how, str):
        return Choice(int(how), None, f"k = {how} was asked for.", False)
    if len(solutions) == 1:
        (only,) = solutions
        return Choice(only, None, f"k = {only} was the only number of segments tried.", False)

    table = metrics.set_index("k").sort_index()
    ks = [int(k) for k in table.index if k > 1]
    if how == "elbow" and table.is_elbow[ks].any():
        elbow = int(table.is_elbow[ks].idxmax())
        ranked = sorted(ks, key=lambda k: (abs(k - elbow), -k))
        reason = f"Beyond {elbow} segments, each further one improves the fit much less."
    elif how in INDICES and table[how][ks].notna().any():
        name, sign = INDICES[how]
        ranked = [int(k) for k in (-sign * table[how][ks]).sort_values(kind="stable").index]
        reason = f"The {name} is best with {ranked[0]} segments ({table[how][ranked[0]]:,.2f})."
    else:
        rng = np.random.default_rng(seed)
        ranked, reason = choose_automatically(table, points, weights, solutions, categories, rng)
        if how != "auto":
            missing = (
                "The fit shows no elbow" if how == "elbow" else f"No k has a {INDICES[how][0]}"
            )
            reason = f"{missing}, so the automatic rule chose: {reason[0].lower()}{reason[1:]}"

    k = ranked[0]
    could_be_more = k == ks[-1] and table.wcss[k] > 1e-12 * table.wcss.max()
    could_be_fewer = k == ks[0] and k > 2
    runner_up = ranked[1] if len(ranked) > 1 else None
    return Choice(k, runner_up, reason, bool(could_be_more or could_be_fewer))
