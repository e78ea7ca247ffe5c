from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.choice_study import NOISES, Table, noise, prepared, segments
from spark_kmeans.choose.verdict import judge

BENCHMARKS = Path(__file__).parents[3] / "shared/data/benchmarks"
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("n", "d", "k", "levels"), [(5_000, 2, 4, []), (3_100, 8, 6, [2, 5])])
@pytest.mark.parametrize("kind", NOISES)
def test_noise_has_no_clusters(kind, n, d, k, levels):
    rng = np.random.default_rng(0)
    assert prepared(noise(kind, n, d, rng), levels, rng).verdict(k) == "none"


def test_noise_with_more_columns_than_rows_has_no_clusters():
    assert Table(np.random.default_rng(0).normal(size=(150, 600))).verdict(2) == "none"


@pytest.mark.parametrize(
    ("rows", "d", "separation", "levels", "verdict"),
    [
        (1_100, 4, 7, [], "natural"),
        (1_100, 4, 7, [2] * 6, "natural"),
        (1_100, 100, 7, [], "natural"),
        (25, 3, 9, [], "natural"),
        (1_100, 4, 3, [], "weak"),
    ],
)
def test_the_verdict_follows_the_separation(rows, d, separation, levels, verdict):
    rng = np.random.default_rng(0)
    assert prepared(segments([rows] * 3, d, separation, rng)[0], levels, rng).verdict(3) == verdict


@pytest.mark.parametrize(
    ("name", "verdict"), [("s1", "natural"), ("r15", "natural"), ("s3", "weak")]
)
def test_the_benchmarks_read_as_they_look(name, verdict):
    if not BENCHMARKS.exists():
        pytest.skip("the benchmark files are not there")
    points = pd.read_csv(BENCHMARKS / f"{name}.csv").drop(columns="truth").to_numpy(float)
    assert Table(points).verdict(15) == verdict


@pytest.mark.parametrize(("agreement", "verdict"), [(0.9, "natural"), (0, "none")])
def test_categories_alone_are_groups_only_if_they_agree(agreement, verdict):
    rng = np.random.default_rng(0)
    agrees = rng.random((2_000, 6)) < agreement
    codes = np.where(agrees, rng.integers(3, size=(2_000, 1)), rng.integers(3, size=(2_000, 6)))
    blocks = [slice(first, first + 3) for first in range(0, 18, 3)]
    assert Table(np.eye(3)[codes].reshape(2_000, 18), blocks).verdict(3) == verdict


def test_tails_that_are_sampled_more_densely_are_not_taken_for_groups():
    points = np.random.default_rng(0).normal(size=(200_000, 1))
    is_far = np.abs(points[:, 0]) > 2.8
    kept = is_far | (np.arange(200_000) < 4_000)
    weights = np.where(is_far, 1.0, 50.0)[kept]
    centres = np.array([[-3.0], [-1], [1], [3]])
    assert judge(points[kept], weights, centres, [], 0).verdict == "none"


def test_ten_light_far_rows_are_a_natural_group():
    points = np.random.default_rng(0).normal(size=(510, 2))
    points[:10] += 1_000
    weights, centres = np.repeat([1.0, 200.0], [10, 500]), np.array([[0.0, 0], [1e3, 1e3]])
    assert judge(points, weights, centres, [], 0).verdict == "natural"
