"""The marks that stand for clusters in every plot: badges, points and the legend."""

from collections.abc import Mapping, Sequence

import numpy as np

from spark_kmeans.report import fonts
from spark_kmeans.report.canvas import LEFT, RIGHT, TEXT_SIZE, Canvas
from spark_kmeans.report.palette import COLOURS, INK, WHITE, colour_of, ink_on, marker_of

MOST_IN_LEGEND = 36


def badges(
    canvas: Canvas, clusters: Sequence[int], places: Sequence | np.ndarray, size: float = 19
) -> None:
    """Put each cluster's number on a disc of its colour, at its (x, y)."""
    for cluster, (x, y) in zip(clusters, places, strict=True):
        if np.isfinite(x + y):
            colour = colour_of(cluster)
            font_size = size * (0.56 if cluster < 10 else 0.5 if cluster < 100 else 0.38)
            canvas.points(x, y, colour, size, edge=WHITE)
            canvas.text(
                x, y, str(cluster), align="center", size=font_size, colour=ink_on(colour), bold=True
            )


def centres(canvas: Canvas, clusters: Sequence[int], x: np.ndarray, y: np.ndarray) -> None:
    """Badges with a dark ring, which sets them off from points of their own colour."""
    size = 20 if len(clusters) <= 20 else 16
    canvas.points(x, y, INK, size + 3.5)
    badges(canvas, clusters, np.column_stack([x, y]), size)


def cloud(
    canvas: Canvas, x: np.ndarray, y: np.ndarray, labels: np.ndarray, size: float, alpha: float
) -> None:
    """Draw rows as points; small clusters go on top, or large ones would bury them."""
    clusters, counts = np.unique(labels, return_counts=True)
    for cluster in clusters[np.argsort(-counts, kind="stable")]:
        own, marker = labels == cluster, marker_of(cluster)
        own_size = size if marker in "os" else 1.2 * size
        canvas.points(x[own], y[own], colour_of(cluster), own_size, marker=marker, alpha=alpha)


def point_style(rows: int) -> tuple[float, float]:
    """Size and opacity: the more points, the finer."""
    return (8, 0.85) if rows <= 300 else (5.5, 0.7) if rows <= 1500 else (4, 0.6)


def name_rows(canvas: Canvas, names: Mapping[int, str], middles: np.ndarray, right: float) -> None:
    """Label rows of a chart with their clusters, from the left margin to `right`."""
    badges(canvas, list(names), [(LEFT + 10, y) for y in middles])
    for name, y in zip(names.values(), middles, strict=True):
        canvas.text(LEFT + 26, y, name, width=right - LEFT - 36)


def label_width(labels: Sequence[str], most: float) -> float:
    return min(most, max(fonts.width_of(label, TEXT_SIZE) for label in labels))


def legend(canvas: Canvas, names: Mapping[int, str], shapes: bool = False) -> None:
    """List the clusters below the plot, with their marker shapes if those differ."""
    if len(names) > MOST_IN_LEGEND:
        canvas.note("Numbers identify the segments; the report lists their names.")
        return
    indent = 40 if shapes and max(names) >= len(COLOURS) else 24
    for (cluster, name), (x, y, width) in zip(
        names.items(), legend_places(canvas, list(names.values()), indent), strict=True
    ):
        badges(canvas, [cluster], [(x + 10, y)])
        if indent > 24:
            canvas.points(x + 29, y, colour_of(cluster), 8, marker=marker_of(cluster))
        canvas.text(x + indent, y, name, width=width)


def legend_places(
    canvas: Canvas, labels: Sequence[str], indent: float
) -> list[tuple[float, float, float]]:
    """Reserve a legend of even columns: each entry's x, y and the width left for its text."""
    room = RIGHT - LEFT
    widest = label_width(labels, most=400 if len(labels) <= 12 else 240)
    step = widest + indent + 20
    across = int(room // step)
    if len(labels) > across:
        step = room / across
    top = canvas.reserve(22 * -(-len(labels) // across) + 10).top
    return [
        (LEFT + step * (place % across), top + 16 + 22 * (place // across), step - indent - 10)
        for place in range(len(labels))
    ]
