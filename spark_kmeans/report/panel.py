"""A rectangle of a canvas with two scales: the light stand-in for matplotlib's Axes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spark_kmeans.report import fonts
from spark_kmeans.report.canvas import LEFT, RIGHT, SMALL_SIZE, Box, Canvas
from spark_kmeans.report.palette import GRID, MUTED, RULE
from spark_kmeans.report.scales import Scale

UNIT = Scale(0, 1)


@dataclass(frozen=True)
class Panel:
    canvas: Canvas
    box: Box
    x_scale: Scale = UNIT
    y_scale: Scale = UNIT

    @property
    def width(self) -> float:
        return self.box.right - self.box.left

    @property
    def height(self) -> float:
        return self.box.bottom - self.box.top

    def x(self, values: ArrayLike) -> np.ndarray:
        """Canvas positions; a value beyond the scale lands on the edge."""
        return self.box.left + self.width * self.x_scale.fractions(values).clip(0, 1)

    def y(self, values: ArrayLike) -> np.ndarray:
        return self.box.bottom - self.height * self.y_scale.fractions(values).clip(0, 1)

    def title(self, text: str) -> None:
        self.canvas.text(self.box.left, self.box.top - 12, text, width=self.width)

    def x_axis(self, label: str = "", grid: bool = True) -> None:
        left, top, right, bottom = self.box
        ticks = self.x_scale.ticks(int(np.clip(self.width // 42, 4, 14)))
        ticks = [(float(self.x(value)), text) for value, text in ticks]
        room = min(np.diff([x for x, _ in ticks]), default=self.width)
        widest = max((fonts.width_of(text, SMALL_SIZE) for _, text in ticks), default=0)
        ticks = ticks[:: int((widest + 8) // max(room, 1)) + 1]
        if grid:
            self.canvas.lines([[(x, top), (x, bottom)] for x, _ in ticks], GRID)
        marks = [[(x, bottom), (x, bottom + 3)] for x, _ in ticks]
        self.canvas.lines([[(left, bottom), (right, bottom)], *marks], RULE)
        for x, text in ticks:
            self.canvas.text(x, bottom + 12, text, align="center", size=SMALL_SIZE, colour=MUTED)
        if label:
            label = axis_label(label, self.x_scale)
            middle = (left + right) / 2
            self.canvas.text(middle, bottom + 31, label, align="center", width=self.width)

    def y_axis(self, label: str = "", grid: bool = True) -> None:
        """Labels need 50 points to the left of the panel, or 80 with a title."""
        left, top, right, bottom = self.box
        ticks = self.y_scale.ticks(int(np.clip(self.height // 32, 4, 10)))
        ticks = [(float(self.y(value)), text) for value, text in ticks]
        start, end, colour = (left, right, GRID) if grid else (left - 3, left, RULE)
        self.canvas.lines([[(start, y), (end, y)] for y, _ in ticks], colour)
        for y, text in ticks:
            self.canvas.text(left - 6, y, text, align="right", size=SMALL_SIZE, colour=MUTED)
        if label:
            label = axis_label(label, self.y_scale)
            middle = (top + bottom) / 2
            self.canvas.text(
                left - 76, middle, label, align="center", width=self.height, upright=True
            )


def axis_label(name: str, scale: Scale) -> str:
    return f"{name} (log)" if scale.kind == "log" else name


def grid(canvas: Canvas, count: int, across: int, height: float, indent: float) -> list[Box]:
    """Reserve boxes for small panels, with room for a title above and an axis below each."""
    step = (RIGHT - LEFT + 16) / min(across, max(count, 2))
    boxes = []
    for first in range(0, count, across):
        strip = canvas.reserve(height + 62)
        for place in range(min(across, count - first)):
            left = LEFT + place * step
            boxes.append(Box(left + indent, strip.top + 24, left + step - 24, strip.bottom - 38))
    return boxes
