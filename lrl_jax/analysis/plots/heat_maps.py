"""Plots of results as grids of colours. Each draws on `ax`, or on a new figure, and returns the axes."""

import numpy as np
import xarray as xr
from matplotlib import colormaps, colors, rcParams
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from lrl_jax.analysis import labels, results, selection
from lrl_jax.analysis.metrics import performance_matrix
from lrl_jax.analysis.plots import colour_scales, drawing, keys, room, ticks
from lrl_jax.analysis.plots.cell_text import fitting_scale, hatch, write_in_cell
from lrl_jax.analysis.plots.drawing import literal
from lrl_jax.analysis.results import Names
from lrl_jax.analysis.statistics.baseline import Baseline, Given
from lrl_jax.analysis.statistics.bootstrap import Statistic
from lrl_jax.analysis.statistics.samples import Samples
from lrl_jax.core.errors import InputError

MOST_ANNOTATED = 15
"""A grid with more rows or columns than this is read by its colours."""


def plot_heat_map(
    result: xr.Dataset | xr.DataArray,
    x: str = "learning_rate",
    y: str = "epsilon",
    variable: str | None = None,
    statistic: Statistic | None = None,
    *,
    baseline: Given | None = None,
    over: Names | None = None,
    higher_is_better: bool | None = None,
    limits: tuple[float, float] | None = None,
    cmap: str | colors.Colormap | None = None,
    colour_bar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The statistic over two axes, with each cell's share of unfinished runs. `limits` fixes the colour scale.

    With a `baseline`, each cell is its `ratio_to_baseline`, blue where it is better, and hatched unless its 95%
    interval leaves out 1. The baseline is tuned along `over`, on seeds that are not shown.
    """
    if x == y:
        raise InputError(f"A heat map needs two different axes, but x and y are both '{x}'.")
    result, variable = results.as_dataset(result, variable)
    against = Baseline.if_given(result, baseline, variable, statistic, over, higher_is_better)
    result = selection.only(against.rivals(result) if against else result, variable, x, y)
    runs = Samples.of(result, variable, keep=[x, y])
    statistic = runs.statistic(statistic)
    if runs.meaning.beside:
        raise InputError(f"A heat map has no room for '{runs.meaning.beside}' beside '{variable}': use another plot.")
    name = labels.quantity(literal(variable), statistic, statistic == "mean" and bool(runs.unfinished.any()))
    unfinished = (runs.share("censored") + runs.share("non_finite")).transpose(y, x).values
    if against:
        ratios = against.ratios(result, keep=[x, y]).transpose(y, x)
        values = np.ma.masked_invalid(ratios["ratio"].values)
        doubtful = ~((ratios["ratio_low"] > 1) | (ratios["ratio_high"] < 1)).values & ~np.ma.getmaskarray(values)
        norm, name = colour_scales.of_ratios(values, limits), f"{name} ÷ {literal(against.name)}"
        usual, notes = "RdBu" if runs.sign(higher_is_better) < 0 else "RdBu_r", _notes(against, ratios, doubtful)
    else:
        values = np.ma.masked_invalid(runs.point_estimates(statistic).transpose(y, x).values)
        doubtful, norm = np.zeros(values.shape, bool), colour_scales.of_values(values, limits)
        usual, notes = drawing.COLOUR_MAP, []
    # White is a ratio of 1, so it cannot stand for a missing ratio too.
    blank = "grey" if against else "white"
    colour_map = colormaps.get_cmap(usual if cmap is None else cmap).with_extremes(bad="0.6" if against else blank)
    ax = drawing.axes_or_new(ax)
    image = ax.imshow(values, cmap=colour_map, norm=norm, origin="lower", aspect="auto", interpolation="nearest")
    width, height = _frame(image, name if colour_bar else None, runs.grid[x], runs.grid[y])
    key, dots = _annotate(image, unfinished, doubtful, blank, width, height, "{:.2f}" if against else None)
    drawing.set_labels(ax, literal(x), literal(y))
    keys.add_note(ax, notes + key, colour_bar, dots)
    return ax


def plot_performance_matrix(result: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """Mean performance on each earlier task (columns) at the end of each task (rows)."""
    results.require_axes(results.require_variable(result, "retention"), ["task", "replayed"])
    matrix = performance_matrix(selection.only(result, "retention", "replayed"))
    ax = drawing.axes_or_new(ax)
    image = ax.imshow(matrix, cmap=drawing.COLOUR_MAP, vmin=0, vmax=1, interpolation="nearest")
    side = min(_frame(image, "mean performance", matrix["replayed"], matrix["task"], square=True))
    if (names := drawing.maze_names(result)) and list(names) == matrix["replayed"].values.tolist():
        ax.set_xticks(range(len(names)), list(names.values()), **ticks.SLANTED)
        ax.set_yticks(range(len(names)), list(names.values()))
        side -= max(room.width(name, room.points("ytick.labelsize")) for name in names.values())
    cell = side / max(matrix.shape)
    if max(matrix.shape) <= MOST_ANNOTATED and (scale := fitting_scale(["0.00"], cell, cell)):
        for (row, column), value in np.ndenumerate(matrix.values):
            if np.isfinite(value):
                write_in_cell(image, row, column, f"{value:.2f}", scale)
    drawing.set_labels(ax, "task replayed", "weights frozen at the end of task")
    return ax


def _notes(against: Baseline, ratios: xr.Dataset, doubtful: np.ndarray) -> list[str]:
    seeds = labels.counted(ratios["seeds"].item(), "held-out seed" if against.tuned else "seed").replace(
        " ", "\N{NO-BREAK SPACE}"
    )
    notes = [drawing.plain(f"against {against.description}; {seeds}")]
    unknown = (ratios["ratio_low"].isnull() | ratios["ratio_high"].isnull()).values
    if (doubtful & unknown).any():
        return [*notes, "hatched: interval includes 1 or is unknown"]
    return [*notes, "hatched: 95% interval includes 1"] if doubtful.any() else notes


def _frame(
    image: AxesImage, name: str | None, x: xr.DataArray, y: xr.DataArray, square: bool = False
) -> tuple[float, float]:
    """Add the bar and the ticks. Returns the width and height that they leave, in points."""
    ax, size = image.axes, rcParams["font.size"]
    beside = max(room.width(text, size) for text in drawing.value_names(y.values)) / size - 4.2
    if name is not None:
        beside += colour_scales.add_bar(image, name) / size
    width, height = room.along(ax, "x", beside), room.along(ax, "y")
    if square:
        width = height = min(width, height)
    drawing.set_ticks(ax, "x", x.values, width)
    drawing.set_ticks(ax, "y", y.values, height)
    return width, height


def _annotate(
    image: AxesImage,
    unfinished: np.ndarray,
    doubtful: np.ndarray,
    blank: str,
    width: float,
    height: float,
    form: str | None,
) -> tuple[list[str], keys.Dots | None]:
    """Write as much in the cells as is legible, or else draw dots, and return the key."""
    values = np.ma.asarray(image.get_array()).astype(float).filled(np.nan)
    cell = width / values.shape[1], height / values.shape[0]
    hatch(image, doubtful)
    if max(values.shape) <= MOST_ANNOTATED:
        for texts, key in _wordings(values, unfinished, form):
            if scale := fitting_scale(texts, *cell):
                for (row, column), text in zip(np.ndindex(values.shape), texts, strict=True):
                    write_in_cell(image, row, column, text, scale, hatched=doubtful[row, column])
                return key, None
    rows, columns = np.nonzero(unfinished)
    dots = keys.Dots("runs unfinished:", 0.7 * min(cell) ** 2, unfinished.max(), drawing.COLOURS[6 if form else 1])
    image.axes.scatter(columns, rows, s=dots.area * unfinished[rows, columns], color=dots.colour, linewidths=0)
    return [f"{blank}: undefined"] * bool(np.isnan(values).any()), dots if unfinished.any() else None


def _wordings(values: np.ndarray, unfinished: np.ndarray, form: str | None) -> list[tuple[list[str], list[str]]]:
    """The cells' texts and their key, from the fullest to the shortest."""
    full = [form.format(value) if form and 0.1 <= value < 10 else labels.number(value) for value in values.flat]
    dashed = [text.replace("undefined", "–") for text in full]
    short = [labels.short_number(value) for value in values.flat]
    shares = [f"\n({labels.percent(share)})" if share else "" for share in unfinished.flat]
    brackets = ["in brackets: share of runs unfinished"] * bool(unfinished.any())
    worst = [f"up to {labels.percent(unfinished.max())} of runs unfinished in a cell"] * bool(unfinished.any())
    dash = ["–: undefined"] * (dashed != full)
    return [
        (list(map(str.__add__, full, shares)), brackets),
        (list(map(str.__add__, dashed, shares)), brackets + dash),
        (dashed, worst + dash),
        (short, worst + dash),
    ]
