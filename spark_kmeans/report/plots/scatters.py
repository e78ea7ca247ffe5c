"""Rows as points: on a plane, in a cube, and for each pair of the main columns."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from spark_kmeans.report import formats
from spark_kmeans.report.canvas import LEFT, RIGHT, SMALL_SIZE, WIDTH, Align, Box, Canvas
from spark_kmeans.report.palette import GRID, INK, MUTED, RULE
from spark_kmeans.report.panel import Panel, axis_label
from spark_kmeans.report.plots import marks
from spark_kmeans.report.result import Result, floats
from spark_kmeans.report.scales import Scale

COMPONENTS = ("plot_x", "plot_y", "plot_z")
MOST_PAIRED, MOST_PAIRED_ROWS = 5, 1500
# Where a step along x, y and z goes on the canvas, and where the cube's origin is.
CUBE_STEPS = np.array([[400, 62], [250, -104], [0, -320]])
CUBE_ORIGIN = np.array([(WIDTH - 650) / 2, 484])


@dataclass(frozen=True)
class Dimension:
    label: str
    scale: Scale
    rows: np.ndarray  # (n,)
    centres: np.ndarray  # (k,)


def scatter(result: Result) -> Canvas | None:
    dimensions = _dimensions(result, 2) or _dimensions(result, 1)
    if not dimensions:
        return None
    canvas = Canvas("The segments and their centres")
    x, y = dimensions if len(dimensions) == 2 else (dimensions[0], _lanes(result))
    panel = plane(canvas, x.scale, y.scale, x.label, y.label)
    across, up = scattered(panel.x(x.rows), panel.y(y.rows))
    marks.cloud(canvas, across, up, result.labels, *marks.point_style(len(across)))
    is_outlier = result.sample["is_outlier"].to_numpy(dtype=bool, na_value=False)
    canvas.points(across[is_outlier], up[is_outlier], INK, 8, marker="x", edge=INK)
    marks.centres(canvas, list(result.names), panel.x(x.centres), panel.y(y.centres))
    marks.legend(canvas, result.names, shapes=True)
    crosses = "Crosses mark outliers. " if is_outlier.any() else ""
    canvas.note(crosses + edge_note([(x.scale, x.rows), (y.scale, y.rows)]))
    return canvas


def scatter_3d(result: Result) -> Canvas | None:
    dimensions = _dimensions(result, 3)
    if not dimensions:
        return None
    canvas = Canvas("The segments in three dimensions")
    canvas.reserve(545)
    _cube(canvas, dimensions)
    rows = np.column_stack([d.scale.fractions(d.rows) for d in dimensions]).clip(0, 1)
    centres = np.column_stack([d.scale.fractions(d.centres) for d in dimensions]).clip(0, 1)
    across, up = scattered(*_project(rows).T)
    marks.cloud(canvas, across, up, result.labels, *marks.point_style(len(rows)))
    # A plumb line from each centre to the floor shows its depth.
    tops, feet = _project(centres), _project(centres * (1, 1, 0))
    canvas.lines(np.stack([tops, feet], axis=1), MUTED, 0.7)
    canvas.points(feet[:, 0], feet[:, 1], MUTED, 3.5)
    marks.centres(canvas, list(result.names), tops[:, 0], tops[:, 1])
    marks.legend(canvas, result.names, shapes=True)
    canvas.note(edge_note([(d.scale, d.rows) for d in dimensions]))
    return canvas


def pairs(result: Result) -> Canvas | None:
    columns = result.numbers[:MOST_PAIRED]
    if len(columns) < 3:
        return None
    canvas = Canvas("The main columns, pair by pair")
    some = np.random.default_rng(0).permutation(len(result.labels))[:MOST_PAIRED_ROWS]
    count = len(columns) - 1
    width, height = (RIGHT - LEFT - 80) / count, 150 if count > 2 else 230
    top = canvas.reserve(height * count + 34).top
    clouds = []
    for first, second in combinations(range(len(columns)), 2):
        x, y = columns[first], columns[second]
        left, upper = LEFT + 84 + width * first, top + height * (second - 1)
        box = Box(left, upper, left + width - 14, upper + height - 12)
        panel = Panel(canvas, box, result.scale(x), result.scale(y))
        canvas.boxes([box], "#f7f8fa")
        if second == count:
            panel.x_axis(x, grid=False)
        if first == 0:
            panel.y_axis(y, grid=False)
        clouds.append(scattered(panel.x(result.values(x)[some]), panel.y(result.values(y)[some])))
    across, up = np.hstack(clouds)
    size, alpha = marks.point_style(len(some))
    marks.cloud(canvas, across, up, np.tile(result.labels[some], len(clouds)), 0.55 * size, alpha)
    marks.legend(canvas, result.names, shapes=True)
    return canvas


def plane(canvas: Canvas, x: Scale, y: Scale, x_label: str, y_label: str) -> Panel:
    """One large panel with both axes drawn."""
    strip = canvas.reserve(470)
    panel = Panel(canvas, Box(LEFT + 84, strip.top, RIGHT - 10, strip.bottom - 44), x, y)
    panel.y_axis(y_label)
    panel.x_axis(x_label)
    return panel


def scattered(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nudge points apart if most lie on top of others, as categories and ratings do."""
    spots = (x + 1j * y)[np.isfinite(x + y)]
    if 2 * len(np.unique(spots.round(2))) >= len(spots):
        return x, y
    reach = min(np.ptp(spots.real) + np.ptp(spots.imag), 1000) / 250
    nudges = np.random.default_rng(0).normal(0, reach, (2, len(x)))
    return x + nudges[0], y + nudges[1]


def edge_note(axes: list[tuple[Scale, np.ndarray]]) -> str:
    beyond = np.any([abs(scale.fractions(rows) - 0.5) > 0.5 for scale, rows in axes], axis=0)
    count = int(beyond.sum())
    return f"{formats.counted(count, 'row')} beyond the axes, drawn at the edge." if count else ""


def _dimensions(result: Result, count: int) -> list[Dimension]:
    """The features themselves if there are just `count`; else as many principal components."""
    own = result.centroids["column"].unique().tolist()
    if len(own) == count and set(own) <= set(result.numbers):
        centres = result.centroids.pivot(index="cluster", columns="column", values="value")
        centres = centres.reindex(list(result.names))
        return [
            Dimension(name, result.scale(name), result.values(name), floats(centres[name]))
            for name in own
        ]
    if any(result.sample[name].isna().all() for name in COMPONENTS[:count]):
        return []
    return [
        Dimension(
            f"Principal component {place}",
            result.scale(name),
            result.values(name),
            floats(result.clusters[name]),
        )
        for place, name in enumerate(COMPONENTS[:count], start=1)
    ]


def _lanes(result: Result) -> Dimension:
    """With one dimension only, give each cluster a lane of its own."""
    rows = result.labels + np.random.default_rng(0).uniform(-0.3, 0.3, len(result.labels))
    scale = Scale(min(result.names) - 0.6, max(result.names) + 0.6, "whole")
    return Dimension("Segment", scale, rows, np.array(list(result.names), dtype=float))


def _project(points: np.ndarray | list) -> np.ndarray:
    """From the unit cube, (..., 3), to the canvas, (..., 2)."""
    return CUBE_ORIGIN + np.asarray(points) @ CUBE_STEPS


def _cube(canvas: Canvas, dimensions: list[Dimension]) -> None:
    """The floor and the two far walls, with their grid, ticks and titles."""
    floor = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    side = [(0, 0, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1)]
    back = [(0, 1, 0), (1, 1, 0), (1, 1, 1), (0, 1, 1)]
    canvas.polygons(_project([floor, side, back]), ["#f1f3f6", "#f7f8fa", "#fafbfc"])
    # For each axis: a grid line at its start, and where its ticks and its title go from there.
    layouts: tuple[tuple[list, tuple, tuple, Align], ...] = (
        ([(0, 0, 0), (0, 1, 0), (0, 1, 1)], (-6, 12), (-50, 36), "right"),
        ([(1, 0, 0), (0, 0, 0), (0, 0, 1)], (10, 9), (50, 34), "left"),
        ([(0, 0, 0), (0, 1, 0), (1, 1, 0)], (-7, 0), (-84, 0), "right"),
    )
    for step, dimension, layout in zip(np.eye(3), dimensions, layouts, strict=True):
        line, to_tick, to_title, align = layout
        for value, text in dimension.scale.ticks(6):
            course = _project(line + step * dimension.scale.fractions(value))
            canvas.lines([course], GRID)
            x, y = course[0] + to_tick
            canvas.text(x, y, text, align=align, size=SMALL_SIZE, colour=MUTED)
        canvas.lines([_project([line[0], line[0] + step])], RULE)
        x, y = _project(line[0] + step / 2) + to_title
        title, upright = axis_label(dimension.label, dimension.scale), bool(step[2])
        canvas.text(x, y, title, align="center" if upright else align, width=210, upright=upright)
