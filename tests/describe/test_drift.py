import numpy as np
import pytest

from spark_kmeans.describe.drift import stability_index


def test_the_index_of_two_bins_worked_by_hand():
    # (0.25 - 0.5) ln(0.25 / 0.5) + (0.75 - 0.5) ln(0.75 / 0.5) = ln(3) / 4
    assert stability_index([500, 500], [250, 750])[0] == pytest.approx(np.log(3) / 4)


@pytest.mark.parametrize("rows", [30, 100, 5_000])
def test_luck_alone_is_seldom_taken_for_drift(rows):
    rng, shares = np.random.default_rng(rows), [0.099] * 10 + [0.01]
    chances = [
        stability_index(rng.multinomial(2_000, shares), rng.multinomial(rows, shares))[1]
        for _ in range(1_000)
    ]
    assert np.mean(np.array(chances) < 0.001) <= 0.005
