"""Whatever is written in a known style must be read back as the value that it was."""

import csv
import io
import random
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spark_kmeans.read.header import find_header
from spark_kmeans.read.names import usable

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
words = (
    st.text("bcdghkmpqrsw ", min_size=3, max_size=8)
    .map(str.strip)
    .filter(lambda text: len(text) > 2)
)


def as_csv(columns):
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def written(value, decimal, group, form):
    digits = f"{abs(value):,.2f}".translate({ord(","): group, ord("."): decimal})
    return form[value < 0].format(digits)


@pytest.mark.compat
@pytest.mark.parametrize(
    ("decimal", "groups"), [(".", ["", ",", "'", " "]), (",", ["", ".", "\xa0", "\u202f"])]
)
def test_numbers_in_any_style_read_back(read, decimal, groups):
    rng = random.Random(0)
    values = [round(rng.choice([-1, 1]) * 10 ** rng.uniform(-1, 9), 2) for _ in range(200)]
    forms = [
        ("{}", "-{}"),
        ("${}", "-${}"),
        ("{} €", "\u2212{} €"),
        ("{}%", "-{}%"),
        ("{}", "({})"),
        ("EUR {}", "EUR {}-"),
    ]
    styles = [(group, form) for group in groups for form in forms]
    columns = {
        f"c{i}": [written(v, decimal, *style) for v in values] for i, style in enumerate(styles)
    }
    assert read(as_csv(columns)).values == dict.fromkeys(columns, values)


@pytest.mark.compat
@pytest.mark.parametrize(
    "forms",
    [
        ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d-%m-%y", "%d %b %Y", "%B %d, %Y", "%-m/%-d/%Y"],
        ["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p"],
    ],
    ids=["dates", "times"],
)
def test_dates_in_any_style_read_back(read, forms):
    rng = random.Random(0)
    moments = [
        datetime(1975, 1, 1) + timedelta(seconds=rng.randrange(2 * 10**9)) for _ in range(200)
    ]
    columns = {
        f"c{i}": [moment.strftime(form) for moment in moments] for i, form in enumerate(forms)
    }
    expected = moments if "%H" in forms[0] else [moment.date() for moment in moments]
    assert read(as_csv(columns)).values == dict.fromkeys(columns, expected)


@seeded
@given(
    names=st.lists(words, min_size=3, max_size=8, unique=True),
    titles=st.lists(st.lists(words, max_size=1), max_size=4),
    numbers=st.lists(st.floats(-1e6, 1e6).map("{:.3f}".format), min_size=6, max_size=20),
    is_padded=st.booleans(),
    has_header=st.booleans(),
)
def test_the_table_is_found_below_any_titles(names, titles, numbers, is_padded, has_header):
    above = [(*title, *[""] * (len(names) - len(title)) * is_padded) for title in titles]
    above += [tuple(names)] * has_header
    header = find_header([*above, *(("a", *[number] * (len(names) - 1)) for number in numbers)])
    assert header.start == len(above)
    assert (header.names == tuple(names)) == has_header


@seeded
@given(
    st.lists(
        st.sampled_from(
            ["a", "A", "a_2", "A_2", "", " a", "cluster", "Cluster", "cluster_input", "_sk_x"]
        )
    )
)
def test_usable_names_are_distinct_and_settled(names):
    found = usable(names, ["cluster"])
    assert len({name.lower() for name in found} - {"", "cluster"}) == len(names)
    assert usable(found, ["cluster"]) == found
