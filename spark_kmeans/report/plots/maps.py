"""The clusters on a map: countries in colour, and rows at their coordinates."""

from collections.abc import Iterable

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from spark_kmeans.geo import Country, load_world
from spark_kmeans.report import formats
from spark_kmeans.report.canvas import LEFT, RIGHT, Box, Canvas
from spark_kmeans.report.palette import WHITE, colour_of, colours_repeat, ink_on, marker_of
from spark_kmeans.report.panel import Panel
from spark_kmeans.report.places import country_clusters, find_coordinates
from spark_kmeans.report.plots import marks
from spark_kmeans.report.plots.scatters import edge_note
from spark_kmeans.report.result import Result
from spark_kmeans.report.scales import Scale

LAND, SEA = "#dfe3e8", "#f8fafc"
CREDIT = "Outlines: Natural Earth."
NARROWEST_WITH_LAND = 5.0  # Degrees. Closer in, the coarse coasts would mislead.


def world(result: Result) -> Canvas | None:
    clusters, unmatched = country_clusters(result)
    if not clusters:
        return None
    countries = load_world()
    canvas = Canvas("The segments by country")
    centres = np.array([countries[code].centre for code in clusters])
    outlines = [ring for code in clusters for ring in countries[code].rings]
    panel = _frame(canvas, np.vstack([centres, *outlines]), LEFT, least_span=40)
    colours = [colour_of(clusters[code]) if code in clusters else LAND for code in countries]
    _land(panel, countries.values(), colours)

    labels = np.array(list(clusters.values()))
    places = np.column_stack([panel.x(centres[:, 0]), panel.y(centres[:, 1])])
    points_per_degree = panel.height / (panel.y_scale.high - panel.y_scale.low)
    sides = np.sqrt([countries[code].area for code in clusters]) * points_per_degree
    # Where colours repeat, each country needs a number or, if that does not fit, a shaped dot.
    is_numbered = colours_repeat(result.names)
    is_small = sides < (7 if is_numbered else 3.5)
    for cluster in np.unique(labels[is_small]):
        x, y = places[is_small & (labels == cluster)].T
        canvas.points(x, y, colour_of(cluster), 7.5, marker=marker_of(cluster), edge=WHITE)
    if is_numbered:
        for cluster, (x, y) in zip(labels[~is_small], places[~is_small], strict=True):
            ink = ink_on(colour_of(cluster))
            canvas.text(x, y, str(cluster), align="center", size=8, colour=ink, bold=True)
    marks.legend(canvas, result.names, shapes=True)
    left_out = f"{formats.counted(len(unmatched), 'name')} not matched. " if unmatched else ""
    canvas.note(f"Light grey: no rows. Dots: small states. {left_out}{CREDIT}")
    return canvas


def locations(result: Result) -> Canvas | None:
    coordinates = find_coordinates(result)
    if coordinates is None:
        return None
    canvas = Canvas("The segments by location")
    corners = [Scale.of_rows(values, result.labels, may_log=False) for values in coordinates]
    extent = np.array([[scale.low, scale.high] for scale in corners]).T
    panel = _frame(canvas, extent, LEFT + 44, least_span=0.001)
    has_land = panel.x_scale.high - panel.x_scale.low >= NARROWEST_WITH_LAND
    if has_land:
        _land(panel, load_world().values(), [LAND])
    panel.x_axis(grid=not has_land)
    panel.y_axis(grid=not has_land)
    canvas.reserve(18)
    longitude, latitude = coordinates
    size, alpha = marks.point_style(len(longitude))
    x, y = panel.x(longitude), panel.y(latitude)
    marks.cloud(canvas, x, y, result.labels, 0.85 * size, alpha)
    marks.legend(canvas, result.names, shapes=True)
    beyond = edge_note([(panel.x_scale, longitude), (panel.y_scale, latitude)])
    canvas.note(f"Degrees of longitude and latitude. {beyond} {CREDIT if has_land else ''}")
    return canvas


def _frame(canvas: Canvas, points: np.ndarray, left: float, least_span: float) -> Panel:
    """A panel around (n, 2) coordinates, true to shape at its middle latitude."""
    limits = np.array([180, 90])
    low, high = np.clip([points.min(axis=0), points.max(axis=0)], -limits, limits)
    middle, (across, up) = (low + high) / 2, 1.06 * np.maximum(high - low, least_span / 2)
    width, tallest = RIGHT - left, 480
    stretch = 1 / max(np.cos(np.radians(middle[1])), 0.3) if across < 180 else 1.15
    across = min(360, max(across, up * stretch * width / tallest))
    up = min(180, max(up, across / stretch * 360 / width))
    half = np.array([across, up]) / 2
    low, high = np.clip(middle, half - limits, limits - half) + np.outer([-1, 1], half)
    strip = canvas.reserve(min(tallest, width * up * stretch / across) + 6)
    box = Box(left, strip.top, RIGHT, strip.bottom - 6)
    canvas.boxes([box], SEA)
    return Panel(canvas, box, Scale(low[0], high[0]), Scale(low[1], high[1]))


def _land(panel: Panel, countries: Iterable[Country], colours: list[str]) -> None:
    west, north = panel.x_scale.low, panel.y_scale.high
    zoom = panel.width / (panel.x_scale.high - west), panel.height / (panel.y_scale.low - north)
    paths = [
        # One path for all of a country's rings leaves its holes open, as for Lesotho.
        Path.make_compound_path(
            *(Path((ring - (west, north)) * zoom + panel.box[:2]) for ring in country.rings)
        )
        for country in countries
    ]
    land = PathCollection(paths, facecolors=colours, edgecolors=WHITE, linewidths=0.4)
    panel.canvas.add(land, clip=panel.box)
