"""Plots and the HTML report, made from the output tables alone."""

from collections.abc import Iterable, Mapping

import pandas as pd

from spark_kmeans.report.document import write_page
from spark_kmeans.report.plots import PLOTS
from spark_kmeans.report.result import Result

__all__ = ["PLOT_NAMES", "draw", "page", "render"]

PLOT_NAMES = tuple(PLOTS)


def render(tables: Mapping[str, pd.DataFrame]) -> dict[str, bytes]:
    """The content of "report.html" and of each "plots/NAME.png"."""
    pictures = draw(tables, PLOT_NAMES)
    return {"report.html": page(tables, pictures), **pictures}


def draw(tables: Mapping[str, pd.DataFrame], names: Iterable[str]) -> dict[str, bytes]:
    """Draw those of the named plots that apply to these tables, keyed "plots/NAME.png"."""
    result = Result(tables)
    canvases = ((name, PLOTS[name].draw(result)) for name in names)
    return {_path(name): canvas.to_png() for name, canvas in canvases if canvas is not None}


def page(tables: Mapping[str, pd.DataFrame], pictures: Mapping[str, bytes]) -> bytes:
    """The self-contained report, around the pictures that `draw` gave, in any order."""
    by_name = {name: pictures[_path(name)] for name in PLOT_NAMES if _path(name) in pictures}
    return write_page(Result(tables), by_name).encode("utf-8", errors="replace")


def _path(name: str) -> str:
    return f"plots/{name}.png"
