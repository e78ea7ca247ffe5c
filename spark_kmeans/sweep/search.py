"""Improve MLlib's solutions by local search, so that every k is compared at its best."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from spark_kmeans.sweep.geometry import cost, nearest
from spark_kmeans.sweep.lloyd import Fit, assign, converge
from spark_kmeans.sweep.moves import Moves, cheapest
from spark_kmeans.sweep.reduce import coreset, leading_axes
from spark_kmeans.sweep.runtime import single_threaded

SEARCH_ROWS = 3_000
SEARCH_ROWS_PER_CENTRE = 150
SEARCH_AXES = 40
WIDE_CELLS = 200_000  # below this, dropping columns saves too little
SWAP_TRIALS = 450  # for a whole sweep over a tiny table
TINY_CELLS = 2_000  # a larger table gets fewer trials, in proportion
MIN_SWAP_TRIALS = 3


@single_threaded()
def improve_sweep(
    points: np.ndarray, weights: np.ndarray, starts: Iterable[tuple[int, np.ndarray]], seed: int
) -> dict[int, np.ndarray]:
    """Map each (k, rough centres), given in rising k, to (k, d) converged centres.

    No cluster is empty, no result costs more than its start, and the cost never rises with k.
    """
    search = _Search(points, weights, np.random.default_rng(seed))
    fits: dict[int, Fit] = {}
    for k, start in starts:
        rivals = [start - search.origin]
        if fits:
            rivals.append(fits[max(fits)].centres)
        fits[k] = search.improve(k, rivals)
    search.revisit(fits)
    return {k: fit.centres + search.origin for k, fit in fits.items()}


@single_threaded()
def polish(points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Run Lloyd's algorithm to convergence from `centres`, keeping their order."""
    return converge(points, weights, centres).centres


class _Search:
    """Explores on a small stand-in for the table, and finishes on the table itself."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> None:
        self.origin = np.median(points[:SEARCH_ROWS_PER_CENTRE], axis=0)
        self.points, self.weights, self.rng = points - self.origin, weights, rng
        self.moves = Moves(self.points, weights, rng)
        self.axes = None
        self.narrow = self.points
        if points.shape[1] > 2 * SEARCH_AXES and points.size > WIDE_CELLS:
            self.mean = weights @ self.points / weights.sum()
            centred = self.points - self.mean
            self.axes = leading_axes(centred, weights, SEARCH_AXES, rng)
            self.narrow = centred @ self.axes

    def improve(self, k: int, rivals: list[np.ndarray]) -> Fit:
        """Find k centres that cost no more than any rival, each of at most k centres."""
        if k == 1:
            return self._converge(rivals[0])
        size = max(SEARCH_ROWS, SEARCH_ROWS_PER_CENTRE * k)
        rough = nearest(self.narrow, self._project(rivals[-1]))
        rows, weights = coreset(self.weights, *rough, size, self.rng)
        moves = Moves(self.narrow[rows], weights, self.rng)
        start = cheapest(*(moves.settle(moves.grow(self._project(r), k)) for r in rivals))
        best = self._converge(self._lift(moves.breathe(start).centres))
        for rival in rivals:
            if cost(self.points, self.weights, rival) < best.cost:
                best = self._converge(self.moves.grow(rival, k))
        return best

    def revisit(self, fits: dict[int, Fit]) -> None:
        """With the whole sweep known, let each k learn from its neighbours."""
        ks = sorted(fits)
        # Local minima multiply with k, so the larger k get more of the trials.
        trials_per_centre = SWAP_TRIALS * min(1, TINY_CELLS / self.points.size) / max(sum(ks), 1)
        above = None
        for k in reversed([k for k in ks if k > 1]):
            trials = int(trials_per_centre * k)
            rival = fits[k]
            if above is not None:
                merged = self.moves.shrink(above, k)
                is_small = len(self.points) <= SEARCH_ROWS and self.axes is None
                rival = cheapest(
                    rival,
                    self.moves.settle(merged)
                    if is_small
                    else assign(self.points, self.weights, merged),
                )
            if trials >= MIN_SWAP_TRIALS and len(self.points) <= SEARCH_ROWS:
                rival = self.moves.swap(rival, trials)
            if rival.cost < fits[k].cost:
                fits[k] = cheapest(fits[k], self._converge(rival.centres))
            above = fits[k]
        for below, k in pairwise(ks):
            if fits[k].cost > fits[below].cost:
                fits[k] = self._converge(self.moves.grow(fits[below].centres, k))

    def _converge(self, centres: np.ndarray) -> Fit:
        return converge(self.points, self.weights, centres)

    def _project(self, centres: np.ndarray) -> np.ndarray:
        return centres if self.axes is None else (centres - self.mean) @ self.axes

    def _lift(self, centres: np.ndarray) -> np.ndarray:
        return centres if self.axes is None else centres @ self.axes.T + self.mean
