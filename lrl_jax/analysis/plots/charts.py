"""Plots of results as points and lines. Each draws on `ax`, or on a new figure, and returns the axes.

`by` is an axis, or a list of axes whose every combination is drawn. It is `transfer` by default, or else the one axis
that has several values.
"""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from lrl_jax.analysis import labels, results, selection
from lrl_jax.analysis.curves import complete_curve, unplayed
from lrl_jax.analysis.metrics import END_OF_TASK
from lrl_jax.analysis.plots import drawing, keys, lines, room, ticks
from lrl_jax.analysis.plots.drawing import literal
from lrl_jax.analysis.results import Names
from lrl_jax.analysis.statistics.baseline import Baseline, Given
from lrl_jax.analysis.statistics.bootstrap import Statistic
from lrl_jax.analysis.statistics.samples import Samples
from lrl_jax.analysis.statistics.summary import summarise
from lrl_jax.analysis.statistics.survival import survival_curve
from lrl_jax.core.errors import InputError

MOST_EPISODES = 100
"""A longer learning curve is averaged over windows of episodes."""
MOST_TASKS = 40
"""A longer lifetime is pooled over windows of tasks."""


def plot_comparison(
    result: xr.Dataset | xr.DataArray,
    by: Names | None = None,
    variable: str | None = None,
    statistic: Statistic | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """One row for each value of `by`: the statistic, its interval and the share of unfinished runs."""
    result, variable = results.as_dataset(result, variable)
    result, chosen = lines.choose(result, variable, by)
    if not chosen.axes:
        raise InputError("The result has no axis of settings, such as 'transfer', to compare along.")
    summary = summarise(result, variable, statistic, keep=chosen.axes)
    ax, points = drawing.axes_or_new(ax), chosen.of(summary)
    rows = np.arange(len(points))
    ax.plot(summary["estimate"], rows, "o", color=drawing.COLOURS[0], ms=room.marker_size(ax))
    ax.hlines(rows, summary["low"], summary["high"], color=drawing.COLOURS[0], linewidth=2)
    ticks.log_scale_if_wide(ax, "x", summary["estimate"].values)
    if ax.get_xscale() == "linear" and not (summary[["estimate", "low"]].to_dataarray() < 0).any():
        ax.set_xlim(0, ax.get_xlim()[1] * 1.05)
    notes = []
    for row in rows:
        point = points[row].figures
        open_ended = point["low"].notnull() & point["high"].isnull()
        if open_ended:
            ax.plot([float(point["low"]), ax.get_xlim()[1]], [row, row], ":", color=drawing.COLOURS[0], scalex=False)
        notes.append([labels.number(point["estimate"].item()), drawing.context_note(point)])
    ax.set_yticks(rows, [point.name for point in points])
    ax.set_ylim(len(rows) - 0.5, -0.5)
    drawing.set_labels(ax, drawing.value_label(summary), chosen.title)
    keys.note_rows(ax, notes, None if END_OF_TASK in summary else _brief_notes(summary))
    drawing.tidy(ax)
    return ax


def plot_sensitivity(
    result: xr.Dataset | xr.DataArray,
    x: str,
    by: Names | None = None,
    variable: str | None = None,
    statistic: Statistic | None = None,
    *,
    baseline: Given | None = None,
    over: Names | None = None,
    higher_is_better: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The statistic along the axis `x`, for each value of `by`. A triangle at the top is an undefined figure.

    `baseline` adds a grey line for that method or result, tuned along `over` as in `ratio_to_baseline`. Every line
    is then of the seeds that did not tune it.
    """
    result, variable = results.as_dataset(result, variable)
    against = Baseline.if_given(result, baseline, variable, statistic, over, higher_is_better)
    result, chosen = lines.choose(against.rivals(result) if against else result, variable, by, x)
    summary = summarise(result, variable, statistic, keep=[x, *chosen.axes])
    ax = drawing.axes_or_new(ax)
    drawn = drawing.draw_bands(ax, chosen.of(summary), x, marker=_marker(ax, summary.sizes[x]))
    heights = summary["estimate"].values.ravel()
    if against:
        level = _level(against, result, x)
        drawing.draw_baseline(ax, level, x, against.description)
        heights = np.append(heights, level["estimate"])
    if x in ("task", "repeat"):
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    elif results.is_numeric(summary[x]):
        ticks.log_scale_if_wide(ax, "x", summary[x].values)
        ticks.label_values(ax, summary[x].values, drawing.value_names(summary[x].values))
    ticks.log_scale_if_wide(ax, "y", heights, ticks.WIDE)
    drawing.set_labels(ax, literal(x), drawing.value_label(summary))
    _legend(ax, drawn, summary, chosen, always=against is not None)
    return ax


def plot_lifetime(
    result: xr.Dataset | xr.DataArray,
    by: Names | None = None,
    variable: str | None = None,
    statistic: Statistic | None = None,
    *,
    window: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """What each task of a lifetime cost, for each value of `by`: by default its score, with any probes.

    Each point pools the runs of `window` tasks, by default as few as leave at most 40 points. A faint line behind
    then shows the single tasks, so that a sudden change is not smoothed away.
    """
    result, variable = results.as_dataset(result, variable)
    if "task" not in result.dims:
        raise InputError("The result has no 'task' axis. Add a [lifetime] with a length to the spec.")
    result, chosen = lines.choose(result, variable, by, "task")
    tasks = result.sizes["task"]
    window = -(-tasks // MOST_TASKS) if window is None else window
    if not (isinstance(window, int | np.integer) and 1 <= window <= tasks):
        raise InputError(f"window must be a whole number from 1 to the {tasks:,} tasks, not {window!r}.")
    if window == 1:
        summary = summarise(result, variable, statistic, keep=["task", *chosen.axes])
    else:
        parts = [result.isel(task=slice(start, start + window)) for start in range(0, tasks, window)]
        middles = xr.DataArray([part["task"].values.mean() for part in parts], dims="task")
        summaries = [summarise(part, variable, statistic, keep=chosen.axes) for part in parts]
        summary = xr.concat(
            summaries, middles, data_vars=set(summaries[0]) - {"seeds"}, coords="minimal", compat="override"
        )
        # A last, short window must not weigh on a line's share of unfinished runs as the others do.
        summary = summary.assign(Samples.of(result, variable, chosen.axes).context())
    ax = drawing.axes_or_new(ax)
    drawn = drawing.draw_bands(ax, chosen.of(summary), "task", marker=_marker(ax, summary.sizes["task"]))
    ticks.log_scale_if_wide(ax, "y", summary["estimate"].values)
    if window > 1:
        single = Samples.of(result, variable, ["task", *chosen.axes]).point_estimates(summary.statistic)
        drawing.draw_faintly(ax, single.transpose(*chosen.axes, "task"), chosen.of(summary))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 2.5, 5, 10]))
    if names := drawing.maze_names(result):
        ax.set_xticks(list(names), list(names.values()), **ticks.SLANTED)
    drawing.set_labels(ax, "task" + f" (pooled by {window})" * (window > 1), drawing.value_label(summary))
    _legend(ax, drawn, summary, chosen)
    return ax


def plot_learning_curves(
    result: xr.Dataset,
    by: Names | None = None,
    variable: str = "performance",
    statistic: Statistic = "mean",
    *,
    ax: Axes | None = None,
) -> Axes:
    """`performance` or `episode_steps` by episode, with a line and band for each value of `by`.

    A line ends where the first of its runs stopped, having learned.
    """
    result, variable = results.as_dataset(result, variable)
    results.require_axes(results.require_variable(result, variable), "episode")
    result, chosen = lines.choose(result, variable, by, "episode")
    stopped = unplayed(result, variable)
    ended = stopped.any([axis for axis in stopped.dims if axis not in ("episode", *chosen.axes)])
    result = result.isel(episode=slice(max(int((~ended).sum("episode").max()), 1)))
    window = -(-result.sizes["episode"] // MOST_EPISODES)
    completed = result.assign({variable: complete_curve(result, variable)})
    smoothed = completed.coarsen(episode=window, boundary="trim").reduce(np.mean)
    summary = summarise(smoothed, variable, statistic, keep=chosen.axes)
    ax = drawing.axes_or_new(ax)
    drawn = drawing.draw_bands(ax, chosen.of(summary), "episode", marker="o" if summary.sizes["episode"] == 1 else "")
    if variable == "performance":
        ax.set_ylim(0, 1.02)
    else:
        ticks.log_scale_if_wide(ax, "y", summary["estimate"].values)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 2.5, 5, 10]))
    notes = [f" (means of {window})" * (window > 1), ", until a line's first run stops" * bool(stopped.any())]
    drawing.set_labels(ax, "episode" + "".join(notes), drawing.value_label(summary))
    _legend(ax, drawn, summary, chosen)
    return ax


def plot_survival(
    result: xr.Dataset | xr.DataArray, by: Names | None = None, variable: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """The share of runs still unfinished against time, with a line and band for each value of `by`."""
    result, variable = results.as_dataset(result, variable)
    result, chosen = lines.choose(result, variable, by)
    curves = survival_curve(result, variable, keep=chosen.axes)
    ax = drawing.axes_or_new(ax)
    drawn = drawing.draw_bands(
        ax, chosen.of(curves), "time", steps=True, marker="o" if curves.sizes["time"] == 1 else ""
    )
    ticks.log_scale_if_wide(ax, "x", curves["time"].values[curves["time"].values > 0])
    ax.set_ylim(-0.02, 1.02)
    drawing.set_labels(ax, literal(variable.replace("_", " ")), "share unfinished" + drawing.interval_note(curves))
    _legend(ax, drawn, curves, chosen)
    return ax


def _brief_notes(summary: xr.Dataset) -> tuple[list[str], list[str]]:
    shares = (summary["censored"] + summary["non_finite"]).values.tolist()
    figures = zip(summary["estimate"].values.tolist(), shares, strict=True)
    notes = [labels.number(figure) + f" ({labels.percent(share)})" * bool(share) for figure, share in figures]
    return notes, ["in brackets: share of runs unfinished"] * any(shares)


def _level(against: Baseline, runs: xr.Dataset, x: str) -> xr.Dataset:
    """The baseline's summary, which may vary along `x` alone."""
    own = against.along(runs)
    shown = [x] if x in own[against.variable].dims else []
    return summarise(selection.only(own, against.variable, *shown), against.variable, against.statistic, keep=shown)


def _marker(ax: Axes, points: int) -> str:
    return "o" if points <= 30 and points * 1.5 * room.marker_size(ax) <= room.along(ax, "x") else ""


def _legend(ax: Axes, drawn: list[Line2D], summary: xr.Dataset, chosen: lines.Lines, always: bool = False) -> None:
    if always or chosen.axes or drawing.context_note(summary):
        keys.add_legend(ax, drawn, chosen.wordings(chosen.of(summary)))
