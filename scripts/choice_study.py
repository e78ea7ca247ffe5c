"""Measure the search, the choice of k and the verdict on generated tables. Starts no Spark.

python scripts/choice_study.py segments | rare | noise | overlap | speed [--tables N] [--seed N]
"""

import argparse
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from scipy.special import ndtr
from sklearn.cluster import KMeans

from spark_kmeans.choose.indices import measure
from spark_kmeans.choose.outvoting import QUIET_WEIGHT, ROWS, outvoting_categories
from spark_kmeans.choose.rule import choose_k
from spark_kmeans.choose.stability import cluster_stability
from spark_kmeans.choose.verdict import judge
from spark_kmeans.sweep.geometry import nearest
from spark_kmeans.sweep.runtime import single_threaded
from spark_kmeans.sweep.search import improve_sweep

RIVALS = ["silhouette_euclidean", "calinski_harabasz", "davies_bouldin", "elbow"]
NOISES = [
    "uniform",
    "gaussian",
    "correlated",
    "lognormal",
    "logged",
    "correlated lognormal",
    "ratings",
    "correlated ratings",
    "counts",
]


@dataclass(frozen=True)
class Table:
    points: np.ndarray
    categories: list[slice] = field(default_factory=list)

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.points))

    def quieted(self, ks: range) -> "Table":
        """As a fit does, lower the weight of categories that would outvote the numbers."""
        points = self.points.copy()
        for i in outvoting_categories(points[:ROWS], self.weights[:ROWS], self.categories, ks, 0):
            points[:, self.categories[i]] *= QUIET_WEIGHT
        return Table(points, self.categories)

    def sweep(self, ks: Iterable[int], seed: int = 0) -> dict[int, np.ndarray]:
        return improve_sweep(self.points, self.weights, rough_starts(self.points, ks, seed), seed)

    def choose(self, ks: Iterable[int], hows: Iterable[str] = ("auto",)) -> list[int]:
        solutions = self.sweep(ks)
        metrics = measure(self.points, self.weights, solutions, 0)
        inputs = metrics, self.points, self.weights, solutions, self.categories
        return [choose_k(*inputs, how, 0).k for how in hows]

    def recovers(self, truth: np.ndarray) -> bool:
        """Whether k-means, told the true k, gives each true segment a cluster of its own."""
        k = truth.max() + 1
        counts = pd.crosstab(truth, nearest(self.points, self.sweep([k])[k])[0])
        is_whole = counts.max(axis=1) >= 0.8 * counts.sum(axis=1)
        return bool(is_whole.all() and counts.idxmax(axis=1).is_unique)

    def verdict(self, k: int) -> str:
        return judge(self.points, self.weights, self.sweep([k])[k], self.categories, 0).verdict


@single_threaded()
def rough_starts(points: np.ndarray, ks: Iterable[int], seed: int) -> list[tuple[int, np.ndarray]]:
    """Stand in for MLlib: one k-means++ start and five iterations."""
    fits = (KMeans(k, n_init=1, max_iter=5, random_state=seed).fit(points) for k in ks)
    return [(fit.n_clusters, fit.cluster_centers_) for fit in fits]


def prepared(numbers: np.ndarray, levels: Iterable[int], rng: np.random.Generator) -> Table:
    """Z-score the numbers and add one random, one-hot category for each entry of `levels`."""
    points, categories = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0), []
    for count in levels:
        codes = rng.choice(count, len(points), p=rng.dirichlet(np.full(count, 5)))
        categories.append(slice(points.shape[1], points.shape[1] + count))
        points = np.hstack([points, np.eye(count)[codes]])
    return Table(points, categories)


def segments(
    sizes: Iterable[int], d: int, separation: float, rng: np.random.Generator, stretch: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and labels of bell-shaped segments, the closest `separation` deviations apart."""
    counts = list(sizes)
    layouts = (rng.uniform(-1, 1, (len(counts), d)) for _ in range(30))
    centres = max(layouts, key=lambda layout: pdist(layout).min())
    centres *= separation / pdist(centres).min()
    spreads = rng.uniform(1 - stretch, 1 + stretch, centres.shape)
    labels = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    return centres[labels] + spreads[labels] * rng.standard_normal((len(labels), d)), labels


def noise(kind: str, n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    """One cloud without clusters, of a kind in NOISES."""
    bell = rng.standard_normal((n, d))
    if kind.startswith("correlated"):
        bell += rng.standard_normal((n, 2)) @ rng.standard_normal((2, d))
        bell /= bell.std(axis=0)
    skewed = np.exp(bell * rng.uniform(0.5, 2))
    return {
        "uniform": ndtr(bell),
        "lognormal": skewed,
        "logged": np.log1p(skewed / np.quantile(skewed, 0.25, axis=0)),
        "ratings": np.ceil(5 * ndtr(bell)),
        "counts": rng.poisson(rng.uniform(0.5, 5, d), (n, d)).astype(float),
    }.get(kind.split()[-1], bell)


def random_levels(rng: np.random.Generator) -> list[int]:
    return [[], [], [2, 2, 2], [3, 5], [2, 4, 8]][rng.integers(5)]


def study_segments(rng: np.random.Generator) -> dict[str, object]:
    k, d = int(rng.integers(2, 11)), int(rng.choice([2, 3, 5, 10, 30, 100]))
    n, imbalance = int(rng.choice([300, 1_000, 3_000, 10_000])), int(rng.choice([1, 3, 10]))
    separation, levels = int(rng.choice([5, 6, 8, 12])), random_levels(rng)
    shares = np.geomspace(1, imbalance, k)
    sizes = np.maximum(n * shares / shares.sum(), 15).astype(int)
    numbers, truth = segments(sizes, d, separation, rng, stretch=0.3)
    table = prepared(numbers, levels, rng).quieted(range(2, k + 7))
    hows = ["auto", *RIVALS]
    chosen = dict(zip(hows, table.choose(range(2, k + 7), hows), strict=True))
    shape = {"n": n, "d": d, "k": k, "imbalance": imbalance, "separation": separation}
    hits = {how: found == k for how, found in chosen.items()}
    outcome = {
        "is_optimum": table.recovers(truth),
        "chosen": chosen["auto"],
        "natural": table.verdict(k) == "natural",
    }
    return {**shape, "categories": len(levels), **outcome, **hits}


def study_rare(rng: np.random.Generator) -> dict[str, object]:
    k, d = int(rng.integers(3, 8)), int(rng.choice([4, 8, 16, 30]))
    sizes = [40] + [19_960 // (k - 1)] * (k - 1)
    table = prepared(segments(sizes, d, 14, rng)[0], random_levels(rng), rng)
    (chosen,) = table.choose(range(2, 13))
    centres = table.sweep(range(2, 13))[chosen]
    found = np.bincount(nearest(table.points, centres)[0])
    shape = {"d": d, "k": k, "categories": len(table.categories)}
    return shape | {"chosen": chosen, "auto": chosen == k, "isolated": 40 in found}


def study_noise(rng: np.random.Generator) -> dict[str, object]:
    kind, k = str(rng.choice(NOISES)), int(rng.choice([2, 3, 4, 5, 8, 12, 20]))
    n, d = int(rng.choice([60, 200, 1_000, 5_000, 20_000])), int(rng.choice([1, 2, 3, 5, 10, 50]))
    table = prepared(noise(kind, n, d, rng), random_levels(rng), rng)
    k = min(k, len(np.unique(table.points, axis=0)))
    verdict = table.verdict(k)
    shape = {"kind": kind, "n": n, "d": d, "k": k, "categories": len(table.categories)}
    return shape | {name: verdict == name for name in ("none", "weak", "natural")}


def study_overlap(rng: np.random.Generator) -> dict[str, object]:
    k, d = int(rng.integers(2, 7)), int(rng.choice([2, 5, 10]))
    n, separation = int(rng.choice([1_000, 5_000])), float(rng.choice([2, 2.5, 3, 3.5, 4]))
    table = prepared(segments([n // k] * k, d, separation, rng)[0], [], rng)
    verdict, (chosen,) = table.verdict(k), table.choose(range(2, 13))
    shape = {"separation": separation, "n": n, "d": d, "k": k, "chosen": chosen}
    return shape | {"auto": chosen == k} | {v: verdict == v for v in ("none", "weak", "natural")}


def time_stages(rng: np.random.Generator) -> None:
    shapes = [(200, 5, 3, range(2, 13)), (20_000, 29, 8, range(2, 13))]
    shapes += [(20_000, 29, 8, range(2, 31)), (10_000, 500, 8, range(2, 13))]
    for n, d, planted, ks in [*shapes, (100_000, 29, 8, range(100, 101))]:
        table = prepared(segments([n // planted] * planted, d, 8, rng)[0], [], rng)
        rows, starts = (table.points, table.weights), rough_starts(table.points, ks, 0)
        began = time.process_time()
        solutions = improve_sweep(*rows, starts, 0)
        searched = time.process_time()
        k = choose_k(measure(*rows, solutions, 0), *rows, solutions, [], "auto", 0).k
        judge(*rows, solutions[k], [], 0)
        cluster_stability(*rows, solutions[k], 0)
        search, rest = searched - began, time.process_time() - searched
        print(f"{n} x {d}, k = {ks[0]}..{ks[-1]}: search {search:.2f} s, the rest {rest:.2f} s")


# Each study, the column that its results are grouped by, and the outcome that it hopes for.
STUDIES = {
    "segments": (study_segments, "separation", "auto"),
    "rare": (study_rare, "d", "isolated"),
    "noise": (study_noise, "kind", "none"),
    "overlap": (study_overlap, "separation", "auto"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=[*STUDIES, "speed"])
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.study == "speed":
        time_stages(np.random.default_rng(options.seed))
        return
    study, group, hope = STUDIES[options.study]
    generators = (np.random.default_rng([options.seed, i]) for i in range(options.tables))
    results = pd.DataFrame(map(study, generators))
    outcomes = results.select_dtypes(bool).assign(tables=1)
    totals = outcomes.groupby(results[group]).sum()
    totals.loc["all"] = outcomes.sum()
    print(f"Misses:\n{results[~results[hope]].to_string()}\n\n{totals.to_string()}")
    if "is_optimum" in results:
        print(f"\n{outcomes.groupby('is_optimum').sum().to_string()}")


if __name__ == "__main__":
    main()
