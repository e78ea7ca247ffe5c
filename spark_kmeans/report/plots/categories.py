"""The input's numbers, split by its main category."""

import numpy as np
import pandas as pd

from spark_kmeans.report.canvas import LEFT, RIGHT, Box, Canvas
from spark_kmeans.report.palette import INK, MARKERS, RULE
from spark_kmeans.report.panel import Panel
from spark_kmeans.report.plots import marks
from spark_kmeans.report.plots.scatters import edge_note, plane, scattered
from spark_kmeans.report.result import Result
from spark_kmeans.report.scales import Scale

MOST_LEVELS, MOST_COMPARED = 12, 30
# Unlike the clusters' colours, so that nobody takes a level for a cluster.
LEVEL_COLOURS = ("#222222", "#aa3377", "#44aa99", "#999933", "#8899ee", "#ee8866")


def category_means(result: Result) -> Canvas | None:
    category = _main_category(result)
    if category is None or not result.numbers:
        return None
    codes, levels, _ = result.levels(category, MOST_LEVELS)
    columns = _most_affected(result, codes)[:3]
    canvas = Canvas(f"Mean and standard deviation by {category}")
    left = LEFT + marks.label_width(levels, most=200) + 16
    top = canvas.reserve(26 * len(levels) + 52).top + 24
    middles = top + 26 * (np.arange(len(levels)) + 0.5)
    for level, y in zip(levels, middles, strict=True):
        canvas.text(left - 16, y, level, align="right", width=200)
    step = (RIGHT + 20 - left) / len(columns)
    for place, column in enumerate(columns):
        values = result.values(column)
        tame = np.where(result.scale(column).covers(values), values, np.nan)
        groups = pd.Series(tame).groupby(codes).agg(["mean", "std"])
        mean, spread = groups.reindex(range(len(levels))).fillna({"std": 0}).to_numpy().T
        box = Box(left + step * place, top, left + step * (place + 1) - 36, middles[-1] + 13)
        ends = np.column_stack([mean - spread, mean + spread])
        scale = Scale.covering(ends, "date" if result.is_date(column) else "number")
        panel = Panel(canvas, box, scale)
        panel.x_axis()
        panel.title(column)
        canvas.lines(np.stack(np.broadcast_arrays(panel.x(ends), middles[:, None]), -1), RULE, 3)
        canvas.points(panel.x(mean), middles, INK, 8)
    return canvas


def category_scatter(result: Result) -> Canvas | None:
    category = _main_category(result)
    if category is None or len(result.numbers) < 2:
        return None
    codes, levels, _ = result.levels(category, MOST_LEVELS)
    x, y = sorted(_most_affected(result, codes)[:2], key=result.sample.columns.get_loc)
    canvas = Canvas(f"The two columns that differ most by {category}")
    panel = plane(canvas, result.scale(x), result.scale(y), x, y)
    across, up = scattered(panel.x(result.values(x)), panel.y(result.values(y)))
    size, alpha = marks.point_style(len(codes))
    canvas.points(across[codes < 0], up[codes < 0], RULE, 0.6 * size, alpha=alpha)
    for code, (left, middle, width) in enumerate(marks.legend_places(canvas, levels, 20)):
        colour, marker = LEVEL_COLOURS[code % len(LEVEL_COLOURS)], MARKERS[code % 5]
        own = codes == code
        canvas.points(across[own], up[own], colour, size, marker=marker, alpha=alpha)
        canvas.points(left + 8, middle, colour, 9, marker=marker)
        canvas.text(left + 20, middle, levels[code], width=width)
    rest = "Rarer levels are grey. " if (codes < 0).any() else ""
    canvas.note(rest + edge_note([(result.scale(name), result.values(name)) for name in (x, y)]))
    return canvas


def _main_category(result: Result) -> str | None:
    """The category that goes most with the clusters, be it a feature or only described."""
    ranked = sorted(result.categories, key=result.importance.__getitem__, reverse=True)
    return next((name for name in ranked if result.sample[name].nunique() > 1), None)


def _most_affected(result: Result, codes: np.ndarray) -> list[str]:
    """The main numeric columns, those that differ most between the levels first."""
    # Ranks, so that neither a long tail nor a wild row decides.
    ranks = result.sample[result.numbers[:MOST_COMPARED]].rank()
    explained = ranks.groupby(codes).transform("mean").var() / ranks.var()
    return explained.sort_values(ascending=False, kind="stable").index.tolist()
