"""What the plots share: axes, colours, literal text, and lines with bands."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.transforms import offset_copy

from lrl_jax.analysis import labels, results
from lrl_jax.analysis.metrics import END_OF_TASK
from lrl_jax.analysis.plots import room, ticks
from lrl_jax.core.schema import FLAGS

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""Okabe and Ito's colour-blind-safe palette, without its faint yellow."""
BASELINE_COLOUR = "#595959"
DASHES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "D", "P", "v")
COLOUR_MAP = "cividis"
LONGEST_NAME = 28


class Line(NamedTuple):
    figures: xr.Dataset
    name: str
    """Under a title that names the settings."""
    label: str
    """With no such title."""
    hue: int
    pattern: int

    @property
    def colour(self) -> str:
        return COLOURS[self.hue % len(COLOURS)]


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    # Importing pyplot chooses a GUI back end, which a caller with its own Figure does not need.
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def literal(value: object) -> str:
    """A user's name or number, short enough to fit, that matplotlib will not parse as mathtext."""
    text = labels.label(value)
    if len(text) > LONGEST_NAME:
        text = f"{text[: LONGEST_NAME // 2 - 1]}…{text[-LONGEST_NAME // 2 :]}"
    return plain(text)


def value_names(values: np.ndarray) -> list[str]:
    return [literal(value) for value in labels.rounded(values.tolist())]


def plain(text: str) -> str:
    return text.replace("$", r"\$")


def maze_names(result: xr.Dataset) -> dict[int, str]:
    """Each task's maze, if the mazes have names and there is room for them all."""
    if "maze" not in result.coords or result["maze"].dims != ("task",) or result.sizes["task"] > ticks.MOST_TICKS:
        return {}
    return dict(zip(result["task"].values.tolist(), map(literal, result["maze"].values.tolist()), strict=True))


def set_ticks(ax: Axes, which: str, values: np.ndarray, length: float | None = None) -> None:
    """Label positions 0, 1, … with `values`, on an axis of `length` points."""
    ticks.label_positions(ax, which, value_names(values), values.dtype.kind in "iuf", length or room.along(ax, which))


def set_labels(ax: Axes, x: str, y: str) -> None:
    """Label both axes, on as many lines as the panel needs."""
    size = room.points("axes.labelsize")
    ax.set(xlabel=room.wrap(x, room.along(ax, "x", 2), size), ylabel=room.wrap(y, room.along(ax, "y"), size))
    room.keep_on_page(ax.yaxis.label)


def value_label(summary: xr.Dataset) -> str:
    quantity = labels.quantity(literal(summary.variable), summary.statistic, bool(summary["restricted"].any()))
    return quantity + interval_note(summary)


def interval_note(summary: xr.Dataset) -> str:
    if summary["low"].isnull().all():
        return f" ({labels.counted(summary['seeds'].item(), 'seed')})"
    return f" ({labels.percent(summary.confidence)} interval)"


def context_note(summary: xr.Dataset) -> str:
    """Such as "2% censored, 0.1% non-finite"; empty if every run finished and the figure can stand alone."""
    return ", ".join(filter(None, [start_note(summary), shares_note([summary])]))


def start_note(summary: xr.Dataset) -> str:
    return f"from {float(summary[END_OF_TASK].mean()):.2f} at the end of a task" if END_OF_TASK in summary else ""


def shares_note(summaries: list[xr.Dataset]) -> str:
    """The shares of unfinished runs, from the least to the most: such as "1% to 22% censored"."""
    notes = []
    for flag in FLAGS:
        shares = [float(summary[flag].mean()) for summary in summaries]
        ends = dict.fromkeys(map(labels.percent, (min(shares), max(shares))))
        notes += [f"{' to '.join(ends)} {flag.replace('_', '-')}"] * (max(shares) > 0)
    return ", ".join(notes)


def noted(name: str, note: str) -> str:
    # Matplotlib leaves a label that starts with an underscore out of legends.
    return " " * name.startswith("_") + name + (f" ({note})" if note else "")


def draw_bands(ax: Axes, lines: list[Line], x: str, *, steps: bool = False, marker: str = "") -> list[Line2D]:
    """Each line and its band along `x`, labelled with its share of unfinished runs.

    Nothing lies between the values of a non-numeric `x`, so they get points and bars, side by side.
    """
    along = lines[0].figures[x]
    numeric, failing, drawn = results.is_numeric(along), 0, []
    opacity = min(0.2, 0.8 / len(lines))  # many bands would add up to hide the lines
    for number, line in enumerate(lines):
        figures = line.figures
        style: dict[str, Any] = {"color": line.colour, "label": noted(line.label, context_note(figures))}
        if numeric:
            positions, dashes = along.values, DASHES[line.pattern % len(DASHES)]
            style |= {"ls": dashes, "marker": marker, "ds": "steps-post" if steps else "default"}
            band: dict[str, Any] = {"color": line.colour, "alpha": opacity, "lw": 0, "step": "post" if steps else None}
            ax.fill_between(positions, figures["low"], figures["high"], **band)
        else:
            positions = np.arange(along.size) + 0.5 * ((number + 0.5) / len(lines) - 0.5)
            style |= {"ls": "", "marker": MARKERS[line.pattern % len(MARKERS)]}
            ax.vlines(positions, figures["low"], figures["high"], color=line.colour)
        drawn += ax.plot(positions, figures["estimate"], ms=room.marker_size(ax), lw=room.line_width(ax), **style)
        if "undefined" in figures and figures["undefined"].any():
            _mark_top_edge(ax, positions[figures["undefined"].values], line.colour, row=failing)
            failing += 1
    if failing:
        ax.plot([], [], "^", color="grey", ms=room.marker_size(ax), label="undefined: too few runs finished")
        ax.set_ymargin(0.05 + 0.05 * failing)
    if not numeric:
        set_ticks(ax, "x", along.values)
        ax.set_xlim(-0.5, along.size - 0.5)
    if all(line.figures["estimate"].isnull().all() for line in lines):
        ax.text(0.5, 0.25, "undefined:\ntoo few runs finished", transform=ax.transAxes, ha="center", in_layout=False)
    tidy(ax)
    return drawn


def draw_faintly(ax: Axes, figures: xr.DataArray, lines: list[Line]) -> None:
    """Thin lines along the last axis, behind those of `draw_bands` and in their colours."""
    for line, heights in zip(lines, np.atleast_2d(figures.where(np.isfinite(figures))), strict=True):
        ax.plot(figures[figures.dims[-1]].values, heights, color=line.colour, lw=0.4, alpha=0.3, zorder=1.5)


def draw_baseline(ax: Axes, summary: xr.Dataset, x: str, name: str) -> None:
    """A level line and band across the plot, or a line along `x` if the baseline varies with it."""
    style: dict[str, Any] = {"color": BASELINE_COLOUR, "label": noted(plain(name), context_note(summary))}
    # It lies on the other lines, and a pale edge sets it off from them.
    edge = withStroke(linewidth=room.line_width(ax) + 1, foreground="white", alpha=0.8)
    style |= {"lw": room.line_width(ax), "zorder": 3, "path_effects": [edge]}
    band: dict[str, Any] = {"color": BASELINE_COLOUR, "alpha": 0.15, "lw": 0}
    dashes = (0, (6, 1.5))
    if summary["undefined"].all():
        ax.plot([], [], ls="", **style | {"label": style["label"] + ": undefined"})
    elif x not in summary.dims:
        ax.axhline(summary["estimate"].item(), ls=dashes, **style)
        ax.update_datalim([(0, summary["estimate"].item())], updatex=False)
        if summary["low"].notnull() & summary["high"].notnull():
            ax.axhspan(summary["low"].item(), summary["high"].item(), **band)
        ax.autoscale_view()
    elif results.is_numeric(summary[x]):
        ax.plot(summary[x].values, summary["estimate"], ls=dashes, marker="_", **style)
        ax.fill_between(summary[x].values, summary["low"], summary["high"], **band)
    else:
        positions = np.arange(summary.sizes[x])
        ax.hlines(summary["estimate"], positions - 0.4, positions + 0.4, linestyles=dashes, **style)
        ax.bar(positions, summary["high"] - summary["low"], 0.8, summary["low"], **band)
        ax.use_sticky_edges = False
        ax.autoscale_view()


def _mark_top_edge(ax: Axes, positions: np.ndarray, colour: str, row: int) -> None:
    """Each line has a row of its own, so that one's marks do not hide another's."""
    figure: Any = ax.figure.figure
    edge = offset_copy(ax.get_xaxis_transform(), figure, y=-1.2 * row * room.marker_size(ax), units="points")
    # Unlike `plot`, this keeps the marks' heights out of the data's limits. They lie above the legend.
    ax.add_artist(
        Line2D(
            positions,
            np.ones(len(positions)),
            ls="",
            marker="^",
            ms=room.marker_size(ax),
            color=colour,
            transform=edge,
            clip_on=False,
            zorder=6,
        )
    )
    ax.update_datalim(np.stack([positions, positions], 1), updatey=False)


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    ax.set_axisbelow(True)
