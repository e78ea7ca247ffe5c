import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image

from spark_kmeans.report import PLOT_NAMES, draw, page, render
from spark_kmeans.report.palette import colour_of
from spark_kmeans.report.places import country_clusters, find_coordinates
from spark_kmeans.report.plots import PLOTS
from spark_kmeans.report.result import Result
from tests.report.fitted import blobs, customers, fit, with_migration

pytestmark = pytest.mark.filterwarnings("error")


def words(tables, name):
    artists = PLOTS[name].draw(Result(tables)).artists
    return [artist.get_text() for artist in artists if isinstance(artist, Text)]


def pixels(tables, name):
    return np.asarray(Image.open(io.BytesIO(draw(tables, [name])[f"plots/{name}.png"])))


def area(image, cluster):
    return (image == list(bytes.fromhex(colour_of(cluster)[1:]))).all(axis=2).sum()


def drawn(tables):
    return {key[6:-4] for key in render(tables) if key.startswith("plots/")}


def test_a_table_with_everything_gets_every_plot_in_one_go_or_in_parts():
    frame = customers(60).assign(lon=np.linspace(-20, 40, 60), lat=np.linspace(0, 60, 60))
    tables = with_migration(fit(frame, country=["Peru", "Malta"] * 30), [(0, 0, 50), (0, 1, 10)])
    files = render(tables)
    assert set(files) == {"report.html", *(f"plots/{name}.png" for name in PLOT_NAMES)}
    parts = draw(tables, PLOT_NAMES[1::2]) | draw(tables, PLOT_NAMES[::2])
    assert {**parts, "report.html": page(tables, parts)} == files


def test_one_cluster_of_one_column_gets_only_the_plots_that_apply():
    assert drawn(fit(blobs(30, 1), 1)) == {"sizes", "scatter", "elbow", "indices", "histograms"}


def test_categories_alone_get_no_plots_of_numbers():
    names = drawn(fit(customers()[["plan", "churned"]], ignored=()))
    assert {"profiles", "scatter", "histograms"} <= names
    assert not names & {"pairs", "parallel", "correlations", "category_means"}


def test_constant_empty_and_infinite_columns_and_null_measures_are_drawn():
    tables = fit(customers(40).assign(flat=5.0, empty=np.nan))
    tables["sample"].loc[0, "spend"] = np.inf
    tables["sample"]["row_silhouette"] = None
    tables["profiles"]["effect"] = np.nan
    tables["clusters"][["silhouette", "stability", "rule"]] = None
    tables["metrics"] = tables["metrics"].query("is_chosen")
    names = drawn(tables)
    assert {"profiles", "pairs", "parallel", "histograms", "gaps"} <= names
    assert not names & {"silhouettes", "elbow", "indices"}


def test_bars_follow_the_sizes_and_colours_follow_the_numbers():
    tables = fit(blobs(), 2)
    tables["clusters"][["cluster", "size"]] = [[2, 300], [5, 100]]
    image = pixels(tables, "sizes")
    assert area(image, 2) / area(image, 5) == pytest.approx(3, rel=0.1)
    assert area(image, 0) == area(image, 1) == 0


def test_two_features_are_their_own_axes_and_more_are_projected():
    assert {"x0", "x1"} <= set(words(fit(blobs(columns=2)), "scatter"))
    assert {"x0", "x1", "x2"} <= set(words(fit(blobs(columns=3)), "scatter_3d"))
    assert "Principal component 2" in words(fit(blobs(columns=4)), "scatter")


def test_a_wild_row_is_drawn_at_the_edge_and_counted():
    tables = fit(blobs(columns=2))
    before = words(tables, "scatter")
    tables["sample"].loc[0, "x0"] = 1e9
    assert words(tables, "scatter") == [*before, "1 row beyond the axes, drawn at the edge."]


def test_dates_are_shown_as_dates():
    tables = fit(pd.DataFrame({"joined": [0.0, 2.0, 19_722.0, 19_724.0]}), 2)
    assert {"1970-01-02", "2024-01-01"} <= set(words(tables, "profiles"))


def test_array_elements_count_as_features():
    tables = fit(blobs(columns=3).set_axis(["emb[0]", "emb[1]", "emb[2]"], axis=1))
    tables["columns"] = tables["columns"].head(1).assign(column="emb", type="array")
    assert {"emb[0]", "emb[1]", "emb[2]"} <= set(words(tables, "profiles"))


def test_formulas_and_foreign_letters_stay_text_and_raise_no_warning(caplog):
    tables = fit(blobs(), names=[r"$5 to $\frac{", "Клиенты", "顧客\n\U0010ffff"])
    assert {r"$5 to $\frac{", "Клиенты"} <= set(words(tables, "sizes"))
    assert area(pixels(tables, "sizes"), 2) > 0
    assert not caplog.records


def test_the_callers_matplotlib_settings_neither_matter_nor_change():
    tables = fit(blobs())
    plain = pixels(tables, "scatter")
    theirs = {"text.usetex": True, "figure.facecolor": "black", "font.size": 30, "figure.dpi": 9}
    with matplotlib.rc_context(theirs):
        before = matplotlib.rcParams.copy()
        np.testing.assert_array_equal(pixels(tables, "scatter"), plain)
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_a_wide_table_with_many_clusters_gets_plots_of_bounded_size():
    result = Result(fit(blobs(300, 300, 100), 100))
    for canvas in filter(None, (plot.draw(result) for plot in PLOTS.values())):
        assert len(canvas.artists) < 400
        assert canvas.bottom < 1100


def test_a_country_takes_its_commonest_cluster_across_spellings():
    tables = fit(blobs(6), 2, country=["USA", "United States", "US", "Peru", "Congo", None])
    tables["sample"]["cluster"] = [0, 1, 1, 0, 0, 0]
    assert country_clusters(Result(tables)) == ({"USA": 1, "PER": 0}, ["Congo"])


def test_the_map_fills_each_country_with_its_clusters_colour():
    tables = fit(blobs(2), 2, country=["Brazil", "Uruguay"])
    tables["sample"]["cluster"] = [1, 0]
    image = pixels(tables, "world")
    assert area(image, 1) > 20 * area(image, 0) > 0


@pytest.mark.parametrize(
    ("columns", "is_found"),
    [
        ({"Longitude": [10, 350], "Latitude": [5, 6]}, True),
        ({"pickupLng": [10, -10], "pickup_lat": [5, 6]}, True),
        ({"pickup_lon": [10, -10], "dropoff_lat": [5, 6]}, False),
        ({"long": [10, 5000], "lat": [5, 6]}, False),
        ({"salon": [10, -10], "latency": [5, 6]}, False),
    ],
)
def test_coordinates_need_the_right_names_and_ranges(columns, is_found):
    found = find_coordinates(Result(fit(pd.DataFrame(columns), 2)))
    assert (found and np.array(found).tolist()) == ([[10, -10], [5, 6]] if is_found else None)
