import subprocess
import sys

import pandas as pd
import pytest

from spark_kmeans.geo import find_country_column

STATES = (
    "AL AK AZ AR CA CO CT DE FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ "
    "NM NY NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY"
)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("name", "France Peru Japan Kenya Atlantis"),
        ("market", "US GB DE FR JP"),
        ("code", "USA GBR DEU FRA"),
        ("shipCountry", "CA DE IN"),
        ("country_code", "de fr"),
    ],
)
def test_countries_are_found_by_name_or_code(header, values):
    frame = pd.DataFrame({header: [*values.split(), None] * 3}).assign(plan="basic")
    assert find_country_column(frame) == header


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("state", STATES),
        ("state", "CA GA PA IL MA CO"),
        ("region", "NA EU"),
        ("country_group", "NA SA AF AS EU"),
        ("sex", "M F"),
        ("iso", "USD EUR GBP CHF MKD"),
        ("name", "Jordan Chad Georgia India"),
        ("name", "Jordan Chad Anna Peter Maria Kenya Israel Tom"),
        ("ui", "de fr es it pt"),
        ("language", "DE FR ES IT PT"),
        ("answer", "NO NA"),
        ("province", "ON QC BC AB NL PE SK NU YT"),
        ("country", "France"),
    ],
)
def test_lookalikes_are_not_taken_for_countries(header, values):
    assert find_country_column(pd.DataFrame({header: values.split()})) is None


def test_empty_frames_and_columns_hold_no_countries():
    assert find_country_column(pd.DataFrame()) is None
    assert find_country_column(pd.DataFrame({"country": [None, None]})) is None


def test_the_column_with_more_countries_wins():
    frame = pd.DataFrame(
        {"seller_country": ["Peru", "Chile"] * 2, "buyer": ["Peru", "Chile", "Spain", "Italy"]}
    )
    assert find_country_column(frame) == "buyer"


def test_finding_countries_loads_no_plotting_library():
    code = "import sys, spark_kmeans.geo; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
