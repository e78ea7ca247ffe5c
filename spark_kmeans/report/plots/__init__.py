"""Every plot, in the report's order. A plot returns None when it does not apply."""

from collections.abc import Callable
from typing import NamedTuple

from spark_kmeans.report.canvas import Canvas
from spark_kmeans.report.plots import categories, choice, data, heatmaps, maps, scatters, segments
from spark_kmeans.report.result import Result


class Plot(NamedTuple):
    draw: Callable[[Result], Canvas | None]
    section: str
    caption: str


PLOTS = {
    "sizes": Plot(segments.sizes, "segments", "Rows in each segment, and their share of all."),
    "profiles": Plot(
        heatmaps.profiles,
        "segments",
        "Each segment's mean, or its share of a category, where the segments differ most. "
        "Red is above the whole table and blue is below.",
    ),
    "world": Plot(
        maps.world, "segments", "A country with several rows shows its commonest segment."
    ),
    "locations": Plot(maps.locations, "segments", "Each point is a row, at its coordinates."),
    "migration": Plot(
        segments.migration,
        "migration",
        "A band's width is the number of rows that went from an earlier segment to a present one.",
    ),
    "scatter": Plot(
        scatters.scatter,
        "separation",
        "Each point is a row, and each numbered disc a segment's centre. If the axes are principal "
        "components, which flatten many columns, segments that overlap here may still be apart.",
    ),
    "silhouettes": Plot(
        choice.silhouettes,
        "separation",
        "Each segment's rows, best fit first. Near 1, a row clearly belongs; near 0, it lies "
        "between two segments; below 0, it is closer to the rows of another.",
    ),
    "elbow": Plot(
        choice.elbow,
        "choice",
        "More segments always fit more tightly. Past the elbow, another one gains little.",
    ),
    "indices": Plot(
        choice.indices,
        "choice",
        "No single measure is right for every table. The more of them agree, the safer the choice.",
    ),
    "scatter_3d": Plot(
        scatters.scatter_3d, "views", "A line drops from each centre to the floor to show depth."
    ),
    "pairs": Plot(
        scatters.pairs, "views", "The numeric columns that separate the segments best, in pairs."
    ),
    "parallel": Plot(
        segments.parallel, "views", "Thick lines are the segments' medians; thin lines are rows."
    ),
    "histograms": Plot(
        data.histograms,
        "data",
        "How many rows have each value. The end bars include any far-out values.",
    ),
    "gaps": Plot(data.gaps, "data", "Rows with no value in a column, as the table was read."),
    "correlations": Plot(
        heatmaps.correlations,
        "data",
        "A name labels the row to its left and the column below it. Columns that move together "
        "count the same trait more than once.",
    ),
    "category_means": Plot(
        categories.category_means,
        "data",
        "Dots are means and bars one standard deviation to either side, without far-out values.",
    ),
    "category_scatter": Plot(
        categories.category_scatter, "data", "Here the colours show a category, not the segments."
    ),
}
