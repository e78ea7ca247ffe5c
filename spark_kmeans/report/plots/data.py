"""The input itself: distributions, gaps, and numbers by category."""

import numpy as np
import pandas as pd

from spark_kmeans.model.tables import MISSING_LEVEL
from spark_kmeans.report import formats
from spark_kmeans.report.canvas import LEFT, RIGHT, SMALL_SIZE, Box, Canvas
from spark_kmeans.report.palette import INK, MARKERS, MUTED, NEUTRAL, RULE, colour_of
from spark_kmeans.report.panel import Panel, axis_label, grid
from spark_kmeans.report.plots import marks
from spark_kmeans.report.plots.scatters import edge_note, plane, scattered
from spark_kmeans.report.result import Result
from spark_kmeans.report.scales import Scale

MOST_HISTOGRAMS, MOST_BARS, MOST_GAPS, MOST_LEVELS = 12, 5, 20, 12
# Unlike the clusters' colours, so that nobody takes a level for a cluster.
LEVEL_COLOURS = ("#222222", "#aa3377", "#44aa99", "#999933", "#8899ee", "#ee8866")


def histograms(result: Result) -> Canvas | None:
    usable = {*result.numbers, *result.categories}
    columns = [name for name in result.ranked if name in usable][:MOST_HISTOGRAMS]
    if not columns:
        return None
    canvas = Canvas("Distribution of each column, by segment")
    for name, box in zip(columns, grid(canvas, len(columns), 3, 105, indent=10), strict=True):
        if name in result.categories:
            _level_bars(Panel(canvas, box), result, name)
        else:
            _histogram(Panel(canvas, box, result.scale(name)), result, name)
    marks.legend(canvas, result.names)
    if len(columns) < len(usable):
        canvas.note(f"The {len(columns)} of {len(usable)} columns that separate the segments best.")
    return canvas


def _histogram(panel: Panel, result: Result, column: str) -> None:
    values, scale = result.values(column), panel.x_scale
    known = np.isfinite(values)
    if scale.kind == "whole":  # Bins of uneven content would draw a comb.
        step = np.ceil((scale.high - scale.low) / 30)
        edges = np.arange(np.ceil(scale.low) - 0.5, np.floor(scale.high) + step, step)
        panel = Panel(panel.canvas, panel.box, Scale(edges[0], edges[-1], "whole"))
    else:
        edges = scale.values_at(np.linspace(0, 1, 31 if known.sum() > 300 else 17))
    bins = (np.searchsorted(edges, values[known]) - 1).clip(0, len(edges) - 2)
    starts, ends, places, colours = _stacks(bins, result.labels[known])
    x = panel.x(edges)
    bars = np.column_stack([x[places] + 0.5, panel.y(ends), x[places + 1] - 0.5, panel.y(starts)])
    panel.canvas.boxes(bars, colours)
    panel.x_axis(grid=False)
    panel.title(axis_label(column, scale))


def _level_bars(panel: Panel, result: Result, column: str) -> None:
    codes, levels, counts = _levels(result, column, MOST_BARS)
    left, top, right, bottom = panel.box
    step = min(26.0, (bottom + 14 - top) / len(levels))
    start = left + marks.label_width(levels, most=110) + 4
    bars = Panel(panel.canvas, Box(start, top, right - 40, bottom))
    starts, ends, places, colours = _stacks(codes[codes >= 0], result.labels[codes >= 0])
    y = top + step * places
    panel.canvas.boxes(
        np.column_stack([bars.x(starts), y + 3, bars.x(ends), y + step - 3]), colours
    )
    for place, (level, count) in enumerate(zip(levels, counts, strict=True)):
        middle, end = top + step * (place + 0.5), float(bars.x(count / counts.max()))
        panel.canvas.text(left, middle, level, size=SMALL_SIZE, colour=MUTED, width=110)
        share = formats.percent(count / len(codes))
        panel.canvas.text(end + 4, middle, share, size=SMALL_SIZE, colour=MUTED)
    panel.title(column)


def _stacks(
    bins: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Stack the clusters in each bin: each piece's start and end (0 to 1), bin and colour."""
    clusters, layers = np.unique(labels, return_inverse=True)
    counts = np.zeros((bins.max(initial=0) + 1, len(clusters)))
    np.add.at(counts, (bins, layers), 1)
    counts /= counts.sum(axis=1).max() or 1
    places, layers = counts.nonzero()
    ends = counts.cumsum(axis=1)[places, layers]
    return ends - counts[places, layers], ends, places, [colour_of(c) for c in clusters[layers]]


def _levels(result: Result, column: str, most: int) -> tuple[np.ndarray, list[str], np.ndarray]:
    """The commonest levels: each row's place among them (-1 if none), their names and counts."""
    values = result.sample[column].astype("string").fillna(MISSING_LEVEL)
    counts = values.value_counts().head(most)
    return counts.index.get_indexer(values), counts.index.tolist(), counts.to_numpy(dtype=int)


def gaps(result: Result) -> Canvas | None:
    gappy = result.columns[result.columns["missing"] > 0]
    if gappy.empty:
        return None
    shown = gappy.sort_values("missing", ascending=False, kind="stable").head(MOST_GAPS)
    canvas = Canvas("Missing values by column")
    left = LEFT + marks.label_width(shown["column"].tolist(), most=300) + 10
    most = shown["missing"].max()
    for column, missing in zip(shown["column"], shown["missing"], strict=True):
        y = canvas.reserve(23).top + 11
        end = left + 1 + (RIGHT - 160 - left) * missing / most
        share = formats.percent(missing / max(most, result.run["rows"]))
        canvas.text(left - 10, y, column, align="right", width=300)
        canvas.boxes([(left, y - 7, end, y + 7)], NEUTRAL)
        canvas.text(end + 8, y, f"{formats.whole(missing)} ({share})", colour=MUTED)
    if len(shown) < len(gappy):
        canvas.note(f"The {len(shown)} of {len(gappy)} columns with gaps that have the most.")
    return canvas


def category_means(result: Result) -> Canvas | None:
    category, columns = _main_category(result), result.numbers[:3]
    if category is None or not columns:
        return None
    codes, levels, _ = _levels(result, category, MOST_LEVELS)
    canvas = Canvas(f"Mean and standard deviation by {category}")
    left = LEFT + marks.label_width(levels, most=200) + 16
    top = canvas.reserve(26 * len(levels) + 52).top + 24
    middles = top + 26 * (np.arange(len(levels)) + 0.5)
    for level, y in zip(levels, middles, strict=True):
        canvas.text(left - 16, y, level, align="right", width=200)
    step = (RIGHT + 20 - left) / len(columns)
    for place, column in enumerate(columns):
        groups = pd.Series(result.values(column)).groupby(codes).agg(["mean", "std"])
        mean, spread = groups.reindex(range(len(levels))).fillna({"std": 0}).to_numpy().T
        box = Box(left + step * place, top, left + step * (place + 1) - 36, middles[-1] + 13)
        ends = np.column_stack([mean - spread, mean + spread])
        # A deviation that one wild row has blown up runs off the edge.
        rows = result.scale(column)
        shown = np.r_[ends.clip(rows.low, rows.high).ravel(), mean]
        scale = Scale.covering(shown, "date" if result.is_date(column) else "number")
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
    x, y = result.numbers[:2]
    codes, levels, _ = _levels(result, category, MOST_LEVELS)
    canvas = Canvas(f"The two main columns, by {category}")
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
