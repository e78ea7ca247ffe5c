from pathlib import Path

import pandas as pd
import pycountry
import pytest

from spark_kmeans.geo import load_world, match_countries
from spark_kmeans.geo.aliases import ALIASES

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data files are absent")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Niger", "NER"),
        ("Nigeria", "NGA"),
        ("Guinea", "GIN"),
        ("Guinea-Bissau", "GNB"),
        ("Eq. Guinea", "GNQ"),
        ("Dominica", "DMA"),
        ("Dominican Rep.", "DOM"),
        ("S. Sudan", "SSD"),
        ("Congo, Dem. Rep.", "COD"),
        ("Congo, Repub. of the", "COG"),
        ("Korea, Rep.", "KOR"),
        ("Korea, Dem. People's Rep.", "PRK"),
        ("  bahamas, THE ", "BHS"),
        ("St. Kitts & Nevis", "KNA"),
        ("U.S.A.", "USA"),
        ("Cote d'Ivoire", "CIV"),
        ("Curaçao".encode().decode("latin-1"), "CUW"),
    ],
)
def test_a_spelling_matches_its_own_country(name, code):
    assert match_countries([name]) == {name: code}


@pytest.mark.parametrize("name", ["Congo", "Korea", "Virgin Islands", "Nigera", "World", "", "-"])
def test_an_ambiguous_or_misspelt_name_matches_nothing(name):
    assert match_countries([name]) == {}


def test_a_shared_name_matches_once_the_other_country_is_named():
    assert match_countries(["Congo", "DR Congo"])["Congo"] == "COG"
    assert match_countries(["Korea", "North Korea"])["Korea"] == "KOR"
    assert "Korea" not in match_countries(["Korea", "South Korea"])


def test_na_is_namibia_only_among_codes():
    assert match_countries(["NA", "ZA", "bw"]) == {"NA": "NAM", "ZA": "ZAF", "bw": "BWA"}
    assert "NA" not in match_countries(["NA", "France", "Spain"])


def test_no_two_countries_share_a_tidied_name():
    expected = {country.name: country.alpha_3 for country in pycountry.countries}
    expected |= {name: code for code, names in ALIASES.items() for name in names}
    assert match_countries(expected) == expected
    assert set(expected.values()) <= set(load_world())


@needs_data
@pytest.mark.parametrize(
    ("file", "column", "unmatched"),
    [
        ("studies/factbook.csv", "Country", {"Netherlands Antilles"}),
        ("studies/country-locations.csv", "name", {"Ashmore and Cartier Is.", "Indian Ocean Ter."}),
        ("wild/world-data-2023.csv", "Country", set()),
    ],
)
def test_public_tables_match_but_for_places_without_a_code(file, column, unmatched):
    names = set(pd.read_csv(DATA / file)[column].dropna())
    assert names - set(match_countries(names)) == unmatched


@needs_data
def test_world_bank_names_match_the_codes_beside_them():
    table = pd.read_csv(DATA / "wild/API_SI.POV.GINI_DS2_en_csv_v2_4770433.csv", skiprows=4)
    codes = dict(zip(table["Country Name"], table["Country Code"], strict=True))
    countries = {name: code for name, code in codes.items() if code in load_world()}
    assert len(countries) == 216
    assert match_countries(codes) == countries
