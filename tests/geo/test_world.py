import numpy as np
import pytest
from matplotlib.path import Path

from spark_kmeans.geo import load_world


def countries_at(longitude, latitude):
    """By the even-odd rule, under which a ring inside another is a hole."""
    return [
        code
        for code, country in load_world().items()
        if sum(Path(ring).contains_point((longitude, latitude)) for ring in country.rings) % 2
    ]


@pytest.mark.parametrize(
    ("longitude", "latitude", "code"),
    [
        (2.35, 48.86, "FRA"),
        (-53, 4, "GUF"),
        (28.2, -29.6, "LSO"),
        (175, 67, "RUS"),
        (-177, 67, "RUS"),
        (0, -85, "ATA"),
        (133, -25, "AUS"),
    ],
)
def test_a_place_lies_in_its_country_and_no_other(longitude, latitude, code):
    assert countries_at(longitude, latitude) == [code]


def test_no_outline_jumps_across_the_map():
    rings = [r for code, country in load_world().items() if code != "ATA" for r in country.rings]
    assert max(abs(np.diff(ring[:, 0])).max() for ring in rings) < 40


def test_a_state_too_small_to_outline_has_a_centre():
    monaco = load_world()["MCO"]
    assert monaco.rings == []
    assert monaco.centre == pytest.approx((7.42, 43.74), abs=0.1)
