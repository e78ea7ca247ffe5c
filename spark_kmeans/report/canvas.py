"""A sheet to draw on, in points from its top left corner, that grows downwards.

The plots put matplotlib's artists straight on a Figure. Axes, their ticks and automatic layout
cost several times as much as the drawing itself, and a report has some fifty panels.
"""

import io
import textwrap
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike
from PIL import Image

from spark_kmeans.report import fonts
from spark_kmeans.report.palette import INK, MUTED, WHITE

WIDTH, MARGIN = 960, 20
LEFT, RIGHT = MARGIN, WIDTH - MARGIN
PIXELS_PER_POINT = 1.5
TEXT_SIZE, SMALL_SIZE = 12, 10.5

Align = Literal["left", "center", "right"]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Canvas:
    """Later marks cover earlier ones. `bottom` is where the free space begins."""

    def __init__(self, title: str) -> None:
        self.artists: list[Artist] = []
        self._to_pixels = Affine2D()
        self.bottom = 52.0
        self.text(LEFT, 26, title, size=15, bold=True, width=0.87 * (RIGHT - LEFT))

    def reserve(self, height: float, left: float = LEFT, right: float = RIGHT) -> Box:
        """Take the next strip of the sheet."""
        self.bottom += height
        return Box(left, self.bottom - height, right, self.bottom)

    def add(self, artist: Artist, clip: Box | None = None) -> None:
        artist.set_transform(self._to_pixels)
        artist.set_zorder(0)
        if clip:
            corners = Bbox.from_extents(clip.left, clip.bottom, clip.right, clip.top)
            artist.set_clip_box(TransformedBbox(corners, self._to_pixels))
        self.artists.append(artist)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        align: Align = "left",
        size: float = TEXT_SIZE,
        colour: str = INK,
        bold: bool = False,
        width: float = RIGHT - LEFT,
        upright: bool = False,
    ) -> None:
        """Write one line, centred on `y`, literally: a `$` starts no formula."""
        line = fonts.shorten(fonts.drawable(text), size, width)
        to_baseline = 0.36 * size
        self.add(
            Text(
                x + to_baseline if upright else x,
                y if upright else y + to_baseline,
                line,
                color=colour,
                fontproperties=fonts.font_for(line, size, bold),
                horizontalalignment=align,
                rotation=90 if upright else 0,
                rotation_mode="anchor",
                parse_math=False,
                usetex=False,
            )
        )

    def tag(self, right: float, y: float, text: str) -> None:
        """Write a small label that stays readable on top of other marks."""
        left = right - fonts.width_of(text, SMALL_SIZE)
        self.boxes([(left - 2, y - 7, right + 2, y + 7)], "#ffffffd0")
        self.text(right, y, text, align="right", size=SMALL_SIZE)

    def note(self, text: str) -> None:
        """Add small print below everything so far."""
        for line in textwrap.wrap(text, 155):
            self.text(LEFT, self.reserve(16).top + 10, line, size=SMALL_SIZE, colour=MUTED)

    def lines(self, lines: Any, colour: Any, width: float = 1, **style: Any) -> None:
        """Draw polylines, each a sequence of (x, y)."""
        self.add(LineCollection(lines, colors=colour, linewidths=width, **style))

    def polygons(self, polygons: Any, colour: Any, alpha: float | None = None) -> None:
        self.add(PolyCollection(polygons, facecolors=colour, linewidths=0, alpha=alpha))

    def boxes(self, boxes: Sequence[Sequence[float]] | np.ndarray, colour: Any) -> None:
        """Fill rectangles, each (left, top, right, bottom), in one colour or one each."""
        sides = np.asarray(boxes, dtype=float).reshape(-1, 4)
        self.polygons(sides[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2), colour)

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        size: float,
        *,
        marker: str = "o",
        alpha: float = 1,
        edge: str | None = None,
    ) -> None:
        # A line's markers are rasterised once and stamped; a scatter's are drawn one by one.
        self.add(
            Line2D(
                np.atleast_1d(x),
                np.atleast_1d(y),
                linestyle="none",
                marker=marker,
                markersize=size,
                markerfacecolor=colour,
                markeredgecolor=edge or colour,
                markeredgewidth=1.2 if edge else 0,
                alpha=alpha,
            )
        )

    def to_png(self) -> bytes:
        height = 2 * round((self.bottom + 12) / 2)
        self._to_pixels.clear().translate(0, -height).scale(PIXELS_PER_POINT, -PIXELS_PER_POINT)
        figure = Figure(
            (WIDTH / 72, height / 72),
            dpi=72 * PIXELS_PER_POINT,
            facecolor=WHITE,
            frameon=True,
        )
        figure.set_layout_engine("none")
        for artist in self.artists:
            figure.add_artist(artist)
        agg = FigureCanvasAgg(figure)
        agg.draw()
        png = io.BytesIO()
        # Harder compression costs more time than the few bytes that it saves are worth.
        Image.fromarray(np.asarray(agg.buffer_rgba())).convert("RGB").save(
            png, "png", compress_level=2
        )
        return png.getvalue()
