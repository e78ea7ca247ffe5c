"""Grids of coloured cells: the clusters' profiles, and the correlations."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap

from spark_kmeans.report import fonts, formats
from spark_kmeans.report.canvas import LEFT, RIGHT, SMALL_SIZE, Canvas
from spark_kmeans.report.palette import INK, MUTED, WHITE
from spark_kmeans.report.plots import marks
from spark_kmeans.report.result import Result, floats

DIVERGING = LinearSegmentedColormap.from_list(
    "diverging", ["#2166ac", "#92c5de", "#f5f5f5", "#f4a582", "#b2182b"], N=41
)
STRONGEST_EFFECT = 2.0
MOST_TRAITS, MOST_CLUSTERS, MOST_CORRELATED = 18, 50, 20


def profiles(result: Result) -> Canvas | None:
    if len(result.names) < 2 or result.profiles.empty:
        return None
    clusters = sorted(result.clusters.nlargest(MOST_CLUSTERS, "size")["cluster"])
    rows = _telling_traits(result)
    labels = [_trait_label(result, row) for row in rows]
    canvas = Canvas("What sets each segment apart")
    left = LEFT + marks.label_width(labels, most=260) + 10
    step = min(130.0, (RIGHT - 76 - left) / len(clusters))
    middles = left + step * (np.arange(len(clusters)) + 0.5)
    overall_x = left + step * len(clusters) + 38
    header = canvas.reserve(28).top + 12
    marks.badges(canvas, clusters, [(x, header) for x in middles], min(19, step + 1))
    canvas.text(overall_x, header, "All rows", align="center", colour=MUTED)
    for row, label in zip(rows, labels, strict=True):
        y = canvas.reserve(26).top + 13
        cells = row.set_index("cluster").reindex(clusters)
        shades = np.nan_to_num(floats(cells["effect"])) / STRONGEST_EFFECT
        boxes = [(x - step / 2 + 1, y - 12, x + step / 2 - 1, y + 12) for x in middles]
        canvas.boxes(boxes, DIVERGING((shades + 1) / 2))
        canvas.text(left - 10, y, label, align="right", width=left - LEFT - 10)
        *means, overall = _as_text(result, row, [*cells["mean"], row["overall_mean"].iloc[0]])
        canvas.text(overall_x, y, overall, align="center", size=SMALL_SIZE, colour=MUTED)
        if step >= 42:
            widest = max(fonts.width_of(mean, 1) for mean in means)
            size = min(SMALL_SIZE, (step - 6) / widest)
            for x, mean, shade in zip(middles, means, shades, strict=True):
                canvas.text(x, y, mean, align="center", size=size, colour=_ink(shade))
    _colour_key(canvas, left, "2 deviations below all rows", "2 above")
    marks.legend(canvas, {cluster: result.names[cluster] for cluster in clusters})
    if any(not result.is_feature(row["column"].iloc[0]) for row in rows):
        canvas.note("* Described only: not used to form the segments.")
    if len(clusters) < len(result.names):
        canvas.note(f"The {len(clusters)} largest of {len(result.names)} segments.")
    return canvas


def _telling_traits(result: Result) -> list[pd.DataFrame]:
    """The profile rows of the columns and levels that differ most between the clusters."""
    traits = result.traits
    traits = traits.assign(key=traits.groupby(["column", "level"], dropna=False).ngroup())
    keys = traits.groupby("key").agg(column=("column", "first"), strength=("strength", "sum"))
    # Of two levels, one says it all; the later is usually "yes" or "true".
    is_pair = keys.groupby("column")["column"].transform("size") == 2
    keys = keys[~(is_pair & keys.duplicated("column", keep="last"))]
    traits = traits[traits["key"].isin(keys.index)]
    # A small cluster explains little variance, yet its main trait belongs in the picture.
    main = traits.sort_values("strength", ascending=False).drop_duplicates("cluster")["key"]
    keys = keys.assign(is_main=keys.index.isin(main))
    chosen = keys.sort_values(["is_main", "strength"], ascending=False).head(MOST_TRAITS)
    order = chosen.sort_values("strength", ascending=False).index
    return [traits[traits["key"] == key] for key in order]


def _trait_label(result: Result, row: pd.DataFrame) -> str:
    column, level = row["column"].iloc[0], row["level"].iloc[0]
    label = column if pd.isna(level) else f"{column}: {level}"
    return label if result.is_feature(column) else f"{label} *"


def _as_text(result: Result, row: pd.DataFrame, means: list[float]) -> list[str]:
    column, is_number = row["column"].iloc[0], pd.isna(row["level"].iloc[0])
    return [result.show(column, mean) if is_number else formats.percent(mean) for mean in means]


def correlations(result: Result) -> Canvas | None:
    pairs = result.correlations.dropna(subset="correlation")
    pairs = pairs[pairs["column_a"] != pairs["column_b"]]
    if pairs.empty:
        return None
    strongest = pairs.sort_values("correlation", key=abs, ascending=False)
    ranked = pd.unique(strongest[["column_a", "column_b"]].to_numpy().ravel())
    names = ranked[:MOST_CORRELATED].tolist()
    matrix = pairs.pivot(index="column_a", columns="column_b", values="correlation")
    values = matrix.reindex(index=names, columns=names).to_numpy(dtype=float)
    values = np.where(np.isnan(values), values.T, values)

    canvas = Canvas("Correlations between the numeric columns")
    width, height = min(64.0, 700 / len(names)), 25 if len(names) > 10 else 34
    for row, name in enumerate(names):
        y = canvas.reserve(height).top + height / 2
        known = np.flatnonzero(np.isfinite(values[row, :row]))
        lefts, shades = LEFT + width * known, values[row, known]
        boxes = [(x + 1, y - height / 2 + 1, x + width - 1, y + height / 2 - 1) for x in lefts]
        canvas.boxes(boxes, DIVERGING((shades + 1) / 2))
        for x, shade in zip(lefts + width / 2, shades, strict=True):
            if len(names) <= 10 or abs(shade) >= 0.5:
                canvas.text(x, y, f"{shade:.2f}", align="center", size=10, colour=_ink(shade))
        # On the diagonal, one level label names both its row and the column below it.
        x = LEFT + width * row + 6
        canvas.text(x, y, name, width=RIGHT - x)
    _colour_key(canvas, LEFT, "-1: move oppositely", "+1: move together")
    if len(ranked) > len(names):
        canvas.note(f"The {len(names)} of {len(ranked)} columns with the strongest correlations.")
    return canvas


def _ink(shade: float) -> str:
    return WHITE if abs(shade) > 0.75 else INK


def _colour_key(canvas: Canvas, left: float, low: str, high: str) -> None:
    y = canvas.reserve(36).top + 20
    start = left + fonts.width_of(low, SMALL_SIZE) + 8
    boxes = [(start + 8 * step, y - 5, start + 8 * step + 8, y + 5) for step in range(21)]
    canvas.boxes(boxes, DIVERGING(np.linspace(0, 1, 21)))
    canvas.text(left, y, low, size=SMALL_SIZE, colour=MUTED)
    canvas.text(start + 176, y, high, size=SMALL_SIZE, colour=MUTED)
