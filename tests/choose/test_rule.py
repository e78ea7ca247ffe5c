from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scripts.choice_study import Table, prepared, segments, study_segments
from spark_kmeans.choose.indices import measure
from spark_kmeans.choose.rule import choose_k
from spark_kmeans.choose.stability import cluster_stability
from spark_kmeans.choose.verdict import judge
from spark_kmeans.sweep.geometry import nearest
from spark_kmeans.sweep.search import improve_sweep

DATA = Path(__file__).parents[3] / "shared/data"
pytestmark = pytest.mark.filterwarnings("error")
slow = pytest.mark.slow


def read(name):
    if not DATA.exists():
        pytest.skip("the data files are not there")
    return pd.read_csv(DATA / name, sep="\t" if "marketing" in name else ",")


def choose(table, ks, how="auto", weights=None):
    rows = table.points, table.weights if weights is None else weights
    solutions = improve_sweep(*rows, [(k, table.points[:k]) for k in ks], 0)
    choice = choose_k(measure(*rows, solutions, 0), *rows, solutions, table.categories, how, 0)
    return choice, nearest(table.points, solutions[choice.k])[0]


@pytest.fixture(scope="module")
def five_blobs():
    return Table(segments([800] * 5, 4, 10, np.random.default_rng(0))[0])


@pytest.mark.parametrize("from_two", [False, pytest.param(True, marks=slow)])
@pytest.mark.parametrize(
    "name", ["s3", "r15", "unbalance", *(pytest.param(n, marks=slow) for n in ("s1", "a1", "a3"))]
)
def test_auto_finds_the_true_k_of_the_benchmarks(name, from_two):
    frame = read(f"benchmarks/{name}.csv")
    k = frame.pop("truth").nunique()
    table = prepared(frame.to_numpy(float), [], np.random.default_rng(0))
    assert table.choose(range(2 if from_two else k - 6, k + 7)) == [k]


@slow
def test_auto_finds_planted_segments_that_k_means_can_represent():
    results = pd.DataFrame(study_segments(np.random.default_rng([99, i])) for i in range(40))
    assert results.auto[results.is_optimum].mean() >= 0.9


def test_random_flags_do_not_decide_k():
    rng = np.random.default_rng(0)
    assert choose(prepared(segments([500] * 3, 4, 7, rng)[0], [2] * 6, rng), range(2, 13))[0].k == 3


def test_two_close_segments_are_kept_apart_beside_a_far_one():
    points = np.random.default_rng(0).normal(size=(3_600, 3))
    points[:, 0] += np.tile([0, 6, 60], 1_200)
    assert Table(points).choose(range(2, 8), ["silhouette_euclidean", "auto"]) == [2, 3]


def test_a_distinct_segment_of_two_rows_in_a_thousand_is_found():
    points = np.random.default_rng(0).normal(size=(4_200, 6))
    points[:, 0] += np.tile([0, 10, 20], 1_400)
    points[:200, 1] += 25
    weights = np.repeat([1.0, 25.0], [200, 4_000])
    choice, labels = choose(Table(points), range(2, 9), weights=weights)
    assert set(labels[:200]).isdisjoint(labels[200:])
    assert choice.k >= 4


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("Wholesale customers data.csv", "Fresh|Milk|Grocery|Frozen|Detergents|Delicassen"),
        ("marketing_campaign.csv", "Mnt|Num|Income|Recency|home"),
        ("Mall_Customers.csv", "Age|Income|Score"),
    ],
)
def test_real_customers_get_a_handful_of_usable_segments(name, columns):
    numbers = read(f"wild/{name}").filter(regex=columns).dropna().astype(float)
    skewed = numbers.columns[numbers.skew() > 1]
    numbers[skewed] = np.log1p(numbers[skewed])
    choice, labels = choose(
        prepared(numbers.to_numpy(), [], np.random.default_rng(0)), range(2, 13)
    )
    shares = np.bincount(labels) / len(labels)
    assert 3 <= choice.k <= 7
    assert 0.02 <= shares.min() <= shares.max() <= 0.85


@pytest.mark.parametrize(
    ("ks", "k", "at_range_end"),
    [(range(1, 9), 5, False), (range(2, 5), 4, True), (range(5, 9), 5, True), ([1], 1, False)],
)
def test_a_choice_at_the_end_of_the_range_says_so(five_blobs, ks, k, at_range_end):
    choice, _ = choose(five_blobs, ks)
    assert (choice.k, choice.at_range_end) == (k, at_range_end)
    assert choice.runner_up in (set(ks) - {1, k} or {None})


@pytest.mark.parametrize(
    ("how", "k", "runner_up"),
    [("silhouette", 3, 2), ("davies_bouldin", 4, 2), ("elbow", 2, 3), (4, 4, None)],
)
def test_an_index_or_a_number_can_choose_instead(how, k, runner_up):
    metrics = pd.DataFrame(
        {
            "k": [1, 2, 3, 4],
            "wcss": [9, 3, 2, 1],
            "silhouette": [np.nan, 0.5, 0.7, 0.1],
            "davies_bouldin": [np.nan, 0.5, 0.7, 0.1],
            "is_elbow": [False, True, False, False],
        }
    )
    points = np.arange(8.0)[:, None]
    choice = choose_k(metrics, points, np.ones(8), {k: points[:k] for k in metrics.k}, [], how, 0)
    assert (choice.k, choice.runner_up) == (k, runner_up)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    arrays(int, st.tuples(st.integers(2, 60), st.integers(1, 9)), elements=st.integers(0, 2)),
    st.sampled_from(["auto", "elbow", "stability", "calinski_harabasz"]),
    st.sampled_from([[], [slice(0, 1)]]),
    st.sets(st.integers(1, 8), min_size=1),
)
def test_any_table_and_any_centres_get_a_choice_and_a_verdict(cells, how, categories, ks):
    rows = cells.astype(float), np.resize([1.0, 300.0, 300.0], len(cells))
    solutions = {k: rows[0][:k] for k in sorted({min(k, len(cells)) for k in ks})}
    k = choose_k(measure(*rows, solutions, 0), *rows, solutions, categories, how, 0).k
    assert k in solutions
    assert k > 1 or len(solutions) == 1
    assert judge(*rows, solutions[k], categories, 0).reason.endswith(".")
    assert 0 < np.nanmax(cluster_stability(*rows, solutions[k], 0)) <= 1
