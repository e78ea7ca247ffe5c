"""The evidence for the number of clusters."""

import numpy as np

from spark_kmeans.report import formats
from spark_kmeans.report.canvas import LEFT, RIGHT, SMALL_SIZE, Box, Canvas
from spark_kmeans.report.palette import INK, MUTED, NEUTRAL, WHITE, colour_of
from spark_kmeans.report.panel import Panel, grid
from spark_kmeans.report.plots import marks
from spark_kmeans.report.result import Result, floats
from spark_kmeans.report.scales import Scale

INDICES = {
    "silhouette_euclidean": "Silhouette (higher is better)",
    "silhouette": "Squared silhouette (higher is better)",
    "calinski_harabasz": "Calinski-Harabasz (higher is better)",
    "davies_bouldin": "Davies-Bouldin (lower is better)",
    "stability": "Stability (higher is better)",
    "distortion": "Distortion (look for a bend)",
}


def elbow(result: Result) -> Canvas | None:
    metrics = result.metrics
    if metrics["wcss"].count() < 2:
        return None
    canvas = Canvas("Spread within the segments, by their number")
    strip = canvas.reserve(310)
    box = Box(LEFT + 84, strip.top + 16, RIGHT - 10, strip.bottom - 44)
    panel = _curve(canvas, box, result, "wcss", "Number of segments (k)", "Sum of squares (WCSS)")
    for k, wcss, is_elbow, is_chosen in metrics[["k", "wcss", "is_elbow", "is_chosen"]].to_numpy():
        x, y = float(panel.x(k)), float(panel.y(wcss))
        if is_chosen is True:
            canvas.text(x, box.top - 10, f"chosen: {k}", align="center")
        if is_elbow is True:
            canvas.points(x, y, "none", 17, edge=INK)
            canvas.text(x + 11, y - 15, "elbow", colour=MUTED)
    return canvas


def indices(result: Result) -> Canvas | None:
    known = [name for name in INDICES if np.isfinite(floats(result.metrics[name])).sum() > 1]
    if not known:
        return None
    canvas = Canvas("Quality of the segments, by their number")
    across = 2 if len(known) == 4 else 3
    for name, box in zip(known, grid(canvas, len(known), across, 130, indent=48), strict=True):
        _curve(canvas, box, result, name).title(INDICES[name])
    canvas.note(f"The dashed line marks the chosen number, {len(result.names)}.")
    return canvas


def _curve(
    canvas: Canvas, box: Box, result: Result, index: str, x_label: str = "", y_label: str = ""
) -> Panel:
    ks, values = floats(result.metrics["k"]), floats(result.metrics[index])
    known = np.isfinite(values)
    panel = Panel(canvas, box, Scale.covering(ks, "whole"), Scale.covering(values, pad=0.1))
    panel.y_axis(y_label)
    panel.x_axis(x_label, grid=False)
    x, y = panel.x(ks[known]), panel.y(values[known])
    is_chosen = floats(result.metrics["is_chosen"])[known] == 1
    chosen = [[(at, box.top), (at, box.bottom)] for at in x[is_chosen]]
    canvas.lines(chosen, MUTED, linestyles="dashed")
    canvas.lines([np.column_stack([x, y])], NEUTRAL, 1.8)
    canvas.points(x, y, NEUTRAL, 5.5 if len(x) <= 30 else 3)
    canvas.points(x[is_chosen], y[is_chosen], INK, 10, edge=WHITE)
    return panel


def silhouettes(result: Result) -> Canvas | None:
    values = result.values("row_silhouette")
    known = np.isfinite(values)
    values, labels = values[known], result.labels[known]
    clusters, counts = np.unique(labels, return_counts=True)
    if len(clusters) < 2:
        return None
    canvas = Canvas("How well each row fits its segment")
    is_named = len(clusters) <= 40
    # Every band gets room for its label, and the rest of the height goes by size.
    heights = (20 if is_named else 700 / len(clusters)) + 160 * counts / counts.sum()
    names = {cluster: result.names.get(cluster, "") for cluster in clusters.tolist()}
    left = LEFT + 40 + (marks.label_width(list(names.values()), most=280) if is_named else 0)
    top = canvas.reserve(heights.sum() + 62).top + 16
    box = Box(left, top, RIGHT - 10, top + heights.sum())
    panel = Panel(canvas, box, Scale(min(-0.1, values.min() - 0.02), 1))
    panel.x_axis("Silhouette")
    bottoms, zero = top + heights.cumsum(), panel.x(0)
    bands = []
    for cluster, height, bottom in zip(clusters, heights, bottoms, strict=True):
        edge = panel.x(np.quantile(values[labels == cluster], np.linspace(1, 0, 80)))
        y = np.linspace(bottom - height + 1, bottom - 2, 80)
        bands.append(np.column_stack([np.r_[zero, edge, zero], np.r_[y[0], y, y[-1]]]))
    canvas.polygons(bands, [colour_of(cluster) for cluster in clusters])
    middles = bottoms - heights / 2
    if is_named:
        marks.name_rows(canvas, names, middles, left)
    else:
        places = [(LEFT + 8 + 15 * (place % 2), y) for place, y in enumerate(middles)]
        marks.badges(canvas, list(names), places, 15)
    x, mean = float(panel.x(values.mean())), f"mean {formats.score(values.mean())}"
    canvas.lines([[(x, top), (x, box.bottom)]], INK, linestyles="dashed")
    canvas.text(x, top - 9, mean, align="center", size=SMALL_SIZE)
    return canvas
