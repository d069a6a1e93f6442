"""How much room a panel has, and how much a text takes, in points.

A layout engine sizes the axes only when the figure is drawn, so their room is judged from their share of the figure.
"""

import functools
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

MARGINS = {"x": 7.5, "y": 12.0}
"""What labels and ticks take from a panel, and the tallest key in its row, in multiples of the font's size."""
LEAST_SIZE = 6
"""Smaller print is not legible."""


def is_laid_out(ax: Axes) -> bool:
    """Whether the figure will make room for what lies outside the axes."""
    figure: Any = ax.figure.figure
    engine = figure.get_layout_engine()
    return isinstance(engine, ConstrainedLayoutEngine | TightLayoutEngine) and ax.get_subplotspec() is not None


def along(ax: Axes, which: str, beside: float = 0) -> float:
    """The length of the axis "x" or "y", if `beside` more multiples of the font's size go to something else."""
    scale, spec = 72 / ax.figure.dpi, ax.get_subplotspec()
    if spec is None or not is_laid_out(ax):
        return scale * (ax.bbox.width if which == "x" else ax.bbox.height)
    length = scale * (ax.figure.bbox.width if which == "x" else ax.figure.bbox.height)
    while spec is not None:
        grid: Any = spec.get_gridspec()
        ratios = grid.get_width_ratios() if which == "x" else grid.get_height_ratios()
        length *= sum(ratios[at] for at in (spec.colspan if which == "x" else spec.rowspan)) / sum(ratios)
        spec = getattr(grid, "_subplot_spec", None)  # a nested grid's place in its parent
    return max(length - (MARGINS[which] + beside) * rcParams["font.size"], 0.4 * length)


def points(setting: Any) -> float:
    """The size of font that a key of `rcParams` gives."""
    return FontProperties(size=rcParams[setting]).get_size_in_points()


def small() -> float:
    """The size of notes."""
    size = rcParams["font.size"]
    return max(0.85 * size, min(LEAST_SIZE, size))


def marker_size(ax: Axes) -> float:
    """That of `rcParams`, or less in a narrow panel."""
    return rcParams["lines.markersize"] * min(max(along(ax, "x") / 200, 0.5), 1)


def line_width(ax: Axes) -> float:
    """That of `rcParams`, or less in a narrow panel."""
    return rcParams["lines.linewidth"] * min(max(along(ax, "x") / 200, 0.7), 1)


def width(text: str, size: float) -> float:
    font = FontProperties(size=size)
    return max(_text_width(line, font) for line in text.replace(r"\$", "$").split("\n"))


def wrap(text: str, most: float, size: float) -> str:
    """The text on lines at most `most` wide, broken before a bracket if that is enough."""
    if width(text, size) <= most:
        return text
    head, bracket, tail = text.rpartition(" (")
    if bracket and width(broken := f"{head}\n({tail}", size) <= most:
        return broken
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        if width(longer := f"{lines[-1]} {word}", size) <= most or not lines[-1]:
            lines[-1] = longer
        else:
            lines.append(word)
    return "\n".join(lines)


def keep_on_page(label: Text) -> None:
    """Let a y label slide down from the figure's top edge. A layout makes no room for one longer than its axis."""
    label.draw = functools.partial(_draw_on_page, label)  # type: ignore[method-assign]


def _draw_on_page(label: Any, renderer: RendererBase) -> None:
    y, top = label.get_position()[1], label.figure.figure.bbox.y1 - renderer.points_to_pixels(1)
    excess = max(label.get_window_extent(renderer).y1 - top, 0)
    label.set_y(y - excess / np.ptp(label.get_transform().transform([(0, 0), (0, 1)])[:, 1]))
    type(label).draw(label, renderer)
    label.set_y(y)


@functools.lru_cache(maxsize=4096)
def _text_width(line: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
