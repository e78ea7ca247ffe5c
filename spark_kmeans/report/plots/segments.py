"""The clusters side by side: their sizes, their courses across columns, and their origins."""

import numpy as np
import pandas as pd

from spark_kmeans.report import formats
from spark_kmeans.report.canvas import LEFT, RIGHT, SMALL_SIZE, Align, Box, Canvas
from spark_kmeans.report.palette import MUTED, RULE, WHITE, colour_of
from spark_kmeans.report.panel import Panel, axis_label
from spark_kmeans.report.plots import marks
from spark_kmeans.report.result import Result

MOST_BARS, MOST_AXES, MOST_LINES, MOST_FLOWS = 40, 7, 300, 300


def sizes(result: Result) -> Canvas:
    clusters = result.clusters.nlargest(MOST_BARS, "size").sort_values("cluster")
    names = {cluster: result.names[cluster] for cluster in clusters["cluster"]}
    canvas = Canvas("Size of each segment")
    step = 30 if len(names) <= 12 else 22
    left = LEFT + marks.label_width(list(names.values()), most=340) + 40
    middles = canvas.reserve(step * len(names)).top + step * (np.arange(len(names)) + 0.5)
    ends = left + 1 + (RIGHT - 150 - left) * clusters["size"] / max(1, clusters["size"].max())
    marks.name_rows(canvas, names, middles, left)
    bars = [(left, y - step / 3, x, y + step / 3) for x, y in zip(ends, middles, strict=True)]
    canvas.boxes(bars, [colour_of(cluster) for cluster in names])
    for x, y, size, share in zip(ends, middles, clusters["size"], clusters["share"], strict=True):
        canvas.text(x + 8, y, f"{formats.whole(size)} ({formats.percent(share)})", colour=MUTED)
    if len(names) < len(result.names):
        canvas.note(f"The {len(names)} largest of {len(result.names)} segments.")
    return canvas


def parallel(result: Result) -> Canvas | None:
    columns = result.numbers[:MOST_AXES]
    if len(columns) < 3:
        return None
    canvas = Canvas("The segments across the main columns")
    strip = canvas.reserve(390)
    box = Box(LEFT + 80, strip.top + 40, RIGHT - 70, strip.bottom - 14)
    places = np.linspace(box.left, box.right, len(columns))
    panels = [Panel(canvas, box, y_scale=result.scale(column)) for column in columns]
    heights = np.column_stack(
        [panel.y(result.values(column)) for panel, column in zip(panels, columns, strict=True)]
    )
    medians = pd.DataFrame(heights).groupby(result.labels).median()

    def courses(rows: np.ndarray) -> np.ndarray:
        return np.stack(np.broadcast_arrays(places, rows), axis=-1)

    some = np.random.default_rng(0).permutation(len(heights))[:MOST_LINES]
    colours = [colour_of(cluster) for cluster in result.labels[some]]
    canvas.lines(courses(heights[some]), colours, 0.7, alpha=0.14)
    canvas.lines([[(x, box.top), (x, box.bottom)] for x in places], RULE)
    width = 3 if len(medians) <= 12 else 1.6
    canvas.lines(courses(medians.to_numpy()), WHITE, width + 1.5)
    canvas.lines(courses(medians.to_numpy()), [colour_of(c) for c in medians.index], width)
    for place, (x, panel, column) in enumerate(zip(places, panels, columns, strict=True)):
        # Titles take turns on two lines, which doubles the room for each.
        room = min(1.9 * (places[1] - places[0]), 2 * min(x - 6, RIGHT + 14 - x))
        title = axis_label(column, panel.y_scale)
        canvas.text(x, box.top - 32 + 17 * (place % 2), title, align="center", width=room)
        for value, text in panel.y_scale.ticks(5):
            canvas.tag(x - 4, float(panel.y(value)), text)
    if len(medians) <= marks.MOST_IN_LEGEND:
        ends = medians.iloc[:, -1].fillna(box.bottom).to_numpy()
        middles = _spread(ends, box)
        lanes = box.right + 30 + np.argsort(np.argsort(middles)) % 2 * (18 if len(ends) > 18 else 0)
        spots = np.column_stack([lanes, middles])
        leaders = [[(box.right, end), spot] for end, spot in zip(ends, spots, strict=True)]
        canvas.lines(leaders, [colour_of(cluster) for cluster in medians.index], 0.7)
        marks.badges(canvas, medians.index, spots, 18)
    marks.legend(canvas, result.names)
    return canvas


def _spread(heights: np.ndarray, box: Box) -> np.ndarray:
    """Move labels apart as little as keeps them from overlapping, in their order."""
    order = np.argsort(heights)
    steps = min(18.0, (box.bottom - box.top) / len(heights)) * np.arange(len(heights))
    spread = np.empty(len(heights))
    pushed = np.maximum.accumulate(heights[order] - steps)
    spread[order] = np.minimum(pushed, box.bottom - steps[-1]) + steps
    return spread


def migration(result: Result) -> Canvas | None:
    if result.migration is None:
        return None
    flows = result.migration.dropna(subset=["previous_cluster", "cluster"]).query("rows > 0")
    if flows.empty:
        return None
    flows = flows.astype({"previous_cluster": int, "cluster": int})
    count = max(flows["previous_cluster"].nunique(), flows["cluster"].nunique())
    canvas = Canvas("How rows moved since the earlier fit")
    header = canvas.reserve(26).top + 8
    top, left, right = canvas.bottom, LEFT + 290, RIGHT - 290
    canvas.text(left, header, "Before", align="right", colour=MUTED)
    canvas.text(right, header, "Now", colour=MUTED)
    flows["height"] = flows["rows"] / flows["rows"].sum() * 260
    gap = 20 if count <= 40 else 800 / count
    before, now = (_stack(flows, side, top, gap) for side in ("previous_cluster", "cluster"))
    canvas.reserve(260 + gap * count)

    ribbons = flows.assign(start=before, end=now).nlargest(MOST_FLOWS, "rows")
    along = np.linspace(0, 1, 24)
    x, ease = left + (right - left) * along, along**2 * (3 - 2 * along)
    shapes = []
    for start, end, height in ribbons[["start", "end", "height"]].to_numpy():
        y = start + (end - start) * ease
        shapes.append(np.column_stack([np.r_[x, x[::-1]], np.r_[y, y[::-1] + height]]))
    canvas.polygons(shapes, [colour_of(c) for c in ribbons["previous_cluster"]], alpha=0.45)

    earlier = dict(zip(flows["previous_cluster"], flows["previous_name"].fillna(""), strict=True))
    for side, tops, names, edge, outwards in (
        ("previous_cluster", before, earlier, left, -1),
        ("cluster", now, result.names, right, 1),
    ):
        align: Align = "left" if outwards > 0 else "right"
        for cluster, own in flows.groupby(side):
            start, height = tops[own.index].min(), own["height"].sum()
            canvas.boxes(
                [(edge, start, edge + 10 * outwards, start + max(height, 1))], colour_of(cluster)
            )
            y = start + height / 2
            marks.badges(canvas, [cluster], [(edge + 24 * outwards, y)], min(19, gap + 3))
            if count <= 40:
                name = names.get(cluster, "")
                canvas.text(
                    edge + 38 * outwards, y, name, align=align, size=SMALL_SIZE + 1, width=252
                )
    return canvas


def _stack(flows: pd.DataFrame, side: str, top: float, gap: float) -> pd.Series:
    """Where each flow starts on one side, with a gap between that side's clusters."""
    ordered = flows.sort_values([side, "cluster" if side != "cluster" else "previous_cluster"])
    gaps = gap * (ordered[side].rank(method="dense") - 0.5)
    return top + ordered["height"].cumsum() - ordered["height"] + gaps
