"""Improve MLlib's solutions by local search, so that every k is compared at its best."""

from collections.abc import Iterable
from itertools import pairwise, zip_longest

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
SMALL_CELLS = 50_000  # up to here a trial on the whole table is cheap
SWAP_CELLS = 450_000  # a sweep's swap trials, times the cells of the table
MOST_SWAPS = 900
SWAPS_PER_CENTRE = 25
FEW_CENTRES, FEWEST_SWAPS = 5, 25


@single_threaded()
def improve_sweep(
    points: np.ndarray, weights: np.ndarray, starts: Iterable[tuple[int, np.ndarray]], seed: int
) -> dict[int, np.ndarray]:
    """Map each (k, rough centres), given in rising k, to (k, d) converged centres.

    No cluster is empty, no result costs more than its start, and the cost never rises with k.
    """
    search = _Search(points, weights, np.random.default_rng(seed))
    fits: dict[int, Fit] = {}
    given: dict[int, np.ndarray] = {}
    for k, start in starts:
        given[k] = start
        rivals = [start - search.origin]
        if fits:
            rivals.append(fits[max(fits)].centres)
        fits[k] = search.improve(k, rivals)
    search.revisit(fits)
    found = {k: fit.centres + search.origin for k, fit in fits.items()}
    # A start that was already the best can beat its own recomputed means by a rounding error.
    for k, start in given.items():
        if len(start) == k and cost(points, weights, start) < cost(points, weights, found[k]):
            found[k] = start
    return found


@single_threaded()
def polish(points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Run Lloyd's algorithm to convergence from `centres`, keeping their order."""
    return converge(points, weights, centres).centres


class _Search:
    """Explores on a small stand-in for the table, and finishes on the table itself."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> None:
        self.origin = np.median(points[:100], axis=0)  # keeps means of values near 1e9 precise
        self.points, self.weights, self.rng = points - self.origin, weights, rng
        self.moves = Moves(self.points, weights, rng)
        self.is_small = len(points) <= SEARCH_ROWS and points.size <= SMALL_CELLS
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
        """With the whole sweep known, let each k learn from its neighbours, downwards and back."""
        ks = [k for k in sorted(fits) if k > 1]
        # Local minima multiply with k, so the larger k get more of the trials.
        budget = min(MOST_SWAPS, SWAP_CELLS / self.points.size)
        for k, above in reversed(list(zip_longest(ks, ks[1:]))):
            if above:
                fits[k] = self._challenge(fits[k], self.moves.shrink(fits[above], k))
            trials = int(k * min(budget / sum(ks), SWAPS_PER_CENTRE))
            if k <= FEW_CENTRES:  # the likeliest choices must not starve in a long sweep
                trials = max(trials, min(FEWEST_SWAPS, int(budget / 2)))
            if self.is_small and trials:
                fits[k] = self._challenge(fits[k], self.moves.swap(fits[k], trials).centres)
        for below, k in pairwise(ks):
            if self.is_small or fits[k].cost > fits[below].cost:
                fits[k] = self._challenge(fits[k], self.moves.grow(fits[below].centres, k))

    def _challenge(self, holder: Fit, centres: np.ndarray) -> Fit:
        """Return `holder`, unless `centres` lead to a lower cost."""
        rival = assign(self.points, self.weights, centres)
        if self.is_small and rival.cost > holder.cost:
            rival = self.moves.transfer(self.moves.settle(centres))
        if rival.cost >= holder.cost:
            return holder
        return cheapest(holder, self._converge(rival.centres))

    def _converge(self, centres: np.ndarray) -> Fit:
        return converge(self.points, self.weights, centres)

    def _project(self, centres: np.ndarray) -> np.ndarray:
        return centres if self.axes is None else (centres - self.mean) @ self.axes

    def _lift(self, centres: np.ndarray) -> np.ndarray:
        return centres if self.axes is None else centres @ self.axes.T + self.mean
