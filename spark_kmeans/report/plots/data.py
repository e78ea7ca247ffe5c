"""The input's columns one by one: their distributions and their gaps."""

from dataclasses import replace

import numpy as np

from spark_kmeans.report import formats
from spark_kmeans.report.canvas import LEFT, RIGHT, SMALL_SIZE, Box, Canvas
from spark_kmeans.report.palette import GRID, MUTED, NEUTRAL, colour_of, colours_repeat
from spark_kmeans.report.panel import Panel, axis_label, grid
from spark_kmeans.report.plots import marks
from spark_kmeans.report.result import Result
from spark_kmeans.report.scales import Scale

MOST_HISTOGRAMS, MOST_BARS, MOST_GAPS = 12, 5, 20


def histograms(result: Result) -> Canvas | None:
    usable = {*result.numbers, *result.categories}
    columns = [name for name in result.ranked if name in usable][:MOST_HISTOGRAMS]
    if not columns or result.sample.empty:
        return None
    is_stacked = not colours_repeat(result.names)
    canvas = Canvas("Distribution of each column" + (", by segment" if is_stacked else ""))
    for name, box in zip(columns, grid(canvas, len(columns), 3, 105, indent=10), strict=True):
        if name in result.categories:
            _level_bars(Panel(canvas, box), result, name)
        else:
            _histogram(Panel(canvas, box, result.scale(name)), result, name)
    if is_stacked:
        marks.legend(canvas, result.names)
    if len(columns) < len(usable):
        canvas.note(f"The {len(columns)} of {len(usable)} columns that separate the segments best.")
    return canvas


def _histogram(panel: Panel, result: Result, column: str) -> None:
    values, scale = result.values(column), panel.x_scale
    known = np.isfinite(values)
    shown = values[scale.covers(values)]
    count = 30 if len(shown) > 300 else 16
    if scale.kind == "whole":  # Bins that hold unequal runs of whole numbers would draw a comb.
        step = np.ceil((np.ptp(shown) + 1) / count)
        edges = np.arange(shown.min() - 0.5, shown.max() + step, step)
    else:
        tight = Scale.covering(shown, scale.kind, pad=0, knee=scale.knee)
        edges = tight.values_at(np.linspace(0, 1, count + 1))
    panel = replace(panel, x_scale=replace(scale, low=edges[0], high=edges[-1]))
    bins = (np.searchsorted(edges, values[known]) - 1).clip(0, len(edges) - 2)
    starts, ends, places, colours = _stacks(result, bins, known)
    x = panel.x(edges)
    bars = np.column_stack([x[places] + 0.5, panel.y(ends), x[places + 1] - 0.5, panel.y(starts)])
    panel.canvas.boxes(bars, colours)
    panel.x_axis(grid=False)
    panel.title(axis_label(column, scale))


def _level_bars(panel: Panel, result: Result, column: str) -> None:
    codes, levels, counts = result.levels(column, MOST_BARS)
    left, top, right, bottom = panel.box
    step = min(26.0, (bottom + 14 - top) / len(levels))
    start = left + marks.label_width(levels, most=110) + 4
    bars = Panel(panel.canvas, Box(start, top, right - 40, bottom))
    starts, ends, places, colours = _stacks(result, codes[codes >= 0], codes >= 0)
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
    result: Result, bins: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Stack the clusters in each bin: each piece's start and end (0 to 1), bin and colour."""
    is_plain = colours_repeat(result.names)  # Layers of one colour could not be told apart.
    labels = np.zeros_like(bins) if is_plain else result.labels[rows]
    clusters, layers = np.unique(labels, return_inverse=True)
    counts = np.zeros((bins.max(initial=0) + 1, len(clusters)))
    np.add.at(counts, (bins, layers), 1)
    counts /= counts.sum(axis=1).max() or 1
    places, layers = counts.nonzero()
    ends = counts.cumsum(axis=1)[places, layers]
    colours = [NEUTRAL] if is_plain else [colour_of(cluster) for cluster in clusters[layers]]
    return ends - counts[places, layers], ends, places, colours


def gaps(result: Result) -> Canvas | None:
    gappy = result.columns[result.columns["missing"] > 0]
    if gappy.empty:
        return None
    shown = gappy.sort_values("missing", ascending=False, kind="stable").head(MOST_GAPS)
    canvas = Canvas("Missing values by column")
    left = LEFT + marks.label_width(shown["column"].tolist(), most=300) + 10
    rows, right = max(shown["missing"].max(), result.run["rows"]), RIGHT - 150
    for column, missing in zip(shown["column"], shown["missing"], strict=True):
        y, share = canvas.reserve(23).top + 11, missing / rows
        end = left + max(1.5, (right - left) * share)
        canvas.text(left - 10, y, column, align="right", width=300)
        canvas.boxes([(left, y - 7, right, y + 7), (left, y - 7, end, y + 7)], [GRID, MUTED])
        canvas.text(right + 8, y, f"{formats.whole(missing)} ({formats.percent(share)})")
    if len(shown) < len(gappy):
        canvas.note(f"The {len(shown)} of {len(gappy)} columns with gaps that have the most.")
    return canvas
