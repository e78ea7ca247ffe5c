import numpy as np
import pytest

from spark_kmeans.report import fonts, formats
from spark_kmeans.report.scales import Scale

BULK = np.linspace(-1, 1, 1000)


def test_one_wild_value_does_not_stretch_a_scale_even_as_a_cluster():
    scale = Scale.of_rows(np.r_[BULK, 1e6], np.r_[np.zeros(1000), 1])
    assert (scale.low, scale.high) == pytest.approx((-1.1, 1.1))


def test_a_small_far_cluster_stays_on_the_scale():
    assert Scale.of_rows(np.r_[BULK, [50] * 6], np.r_[np.zeros(1000), [1] * 6]).high > 50


def test_a_long_tail_gets_a_log_scale_that_can_show_zero():
    scale = Scale.of_rows(np.r_[0, np.logspace(0, 4, 200)], np.zeros(201))
    assert [text for _, text in scale.ticks(6)] == ["0", "10", "100", "1000", "10,000"]


def test_date_ticks_fall_on_the_first_day_of_a_year_or_month():
    assert Scale(-10, 800, "date").ticks(4) == [(0, "1970"), (365, "1971"), (730, "1972")]
    assert Scale(20, 100, "date").ticks(4) == [(31, "1970-02"), (59, "1970-03"), (90, "1970-04")]


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (0.01234, "0.0123"), (1987.2, "1987"), (-52_310.4, "-52,310"), (2.5e6, "2.5M")],
)
def test_numbers_are_rounded_for_reading(value, text):
    assert formats.number(value) == text


def test_a_share_near_none_or_all_is_not_rounded_to_it():
    shares = [0, 0.00001, 0.004, 0.5, 0.9999, 1]
    assert list(map(formats.percent, shares)) == ["0%", "<0.1%", "0.4%", "50%", ">99.9%", "100%"]


def test_a_long_name_keeps_its_start_and_its_end():
    short = fonts.shorten("monthly_spend_" + "x" * 500 + "_2024", size=12, width=150)
    assert short.startswith("monthly") and short.endswith("_2024")
    assert 130 < fonts.width_of(short, 12) <= 150
