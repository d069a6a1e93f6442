"""The pictures that suit a sweep's axes and records."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import rc_context
from matplotlib.figure import Figure

from lrl_jax.analysis import labels, results
from lrl_jax.analysis.plots.charts import (
    plot_comparison,
    plot_learning_curves,
    plot_lifetime,
    plot_sensitivity,
    plot_survival,
)
from lrl_jax.analysis.plots.drawing import literal
from lrl_jax.analysis.plots.heat_maps import plot_heat_map, plot_performance_matrix
from lrl_jax.analysis.report.outline import Outline
from lrl_jax.analysis.report.page import Picture
from lrl_jax.analysis.report.plasticity import plasticity_pictures

MOST_PANELS = 6
MOST_LINES = 7
MOST_ROWS = 16
STYLE: Any = {"legend.fontsize": "small", "legend.title_fontsize": "small", "lines.markersize": 4}


def sweep_pictures(outline: Outline) -> list[tuple[str, list[Picture]]]:
    """An overview of the problems if there are several, then each one that has a finding, under its heading."""
    with rc_context(STYLE):
        # The first axis of names gives a picture's lines, and each value of the others gets pictures of its own.
        groups, split = [], outline.named[1:]
        if outline.conditions or split:
            heading = "Across the problems" if outline.conditions else "Side by side"
            groups.append((heading, list(_overview(outline.apart(outline.named)))))
        for part in (each for problem in _parts(outline) for each in _parts(problem.apart(split))):
            fixed = [axis for axis in (*outline.conditions, *split) if axis not in part.conditions]
            heading = labels.setting(part.result, fixed)
            own = [*_methods(part), *_settings(part)] if part.choices else []
            groups.append((heading and f"With {heading}", [*own, *_over_time(part)]))
    return [(heading, pictures) for heading, pictures in groups if pictures]


def _parts(outline: Outline) -> list[Outline]:
    """One for each problem. With no choices to draw, the last condition's values are the lines of one picture."""
    if outline.choices or not outline.conditions:
        return [outline.at(problem) for problem in outline.problems]
    *others, last = outline.conditions
    lines = Counter(tuple(problem[axis] for axis in others) for problem in outline.problems)
    return [outline.at({**dict(zip(others, at, strict=True)), last: slice(count)}) for at, count in lines.items()]


def _overview(outline: Outline) -> Iterator[Picture]:
    by = "transfer" if "transfer" in outline.choices else None
    if not outline.choices:
        yield from _settings(outline)
    elif by is None or outline.result.sizes[by] <= MOST_LINES:
        x = max(outline.conditions, key=outline.result.sizes.__getitem__)
        runs, fixed = _at_first(outline.tuned, [axis for axis in outline.conditions if axis != x])
        what = "The methods" if by else f"Median {outline.score}"
        caption = f"{what} by {x}{_each_tuned(outline)}, on {_seeds(outline, runs)}.{fixed}"
        yield _draw(plot_sensitivity, runs, caption, x=x, by=by, variable=outline.variable)


def _methods(outline: Outline) -> Iterator[Picture]:
    if "transfer" in outline.choices:
        runs, thinned = _thin(outline.tuned, "transfer", MOST_ROWS)
        caption = f"The methods{_each_tuned(outline)}, on {_seeds(outline, runs)}.{thinned}"
        yield _draw(plot_comparison, runs, caption, variable=outline.variable)


def _settings(outline: Outline) -> Iterator[Picture]:
    """Heat maps over the two longest axes other than the method, or a line if there is only one."""
    has_method = "transfer" in outline.choices
    candidates = outline.tunable + outline.conditions
    candidates = [axis for axis in candidates if not outline.ignored(axis, outline.result).all()]
    shown = sorted(candidates, key=lambda axis: -outline.result.sizes[axis])[:2]
    if not shown:
        return
    # Conditions that are not shown take their first value, and choices their best.
    point = dict.fromkeys((axis for axis in outline.conditions if axis not in shown), 0)
    best: Any = outline.costs.isel(point).argmin(...)
    point |= {axis: int(best[axis]) for axis in outline.tunable if axis not in shown}
    scores, medians = outline.scores.isel(point), outline.medians.isel(point)

    def describe(runs: xr.Dataset, axes: list[str]) -> str:
        fixed = [axis for axis in point if not outline.ignored(axis, runs).all()]
        return f"Median {outline.score} by {labels.listed(axes)}, on {_seeds(outline, runs)}." + (
            f" With {labels.setting(runs, fixed)}." if fixed else ""
        )

    if len(shown) == 1:
        caption = describe(scores, shown)
        if has_method or results.is_numeric(scores[shown[0]]) or scores.sizes[shown[0]] > MOST_ROWS:
            scores, thinned = _thin(scores, "transfer" if has_method else None, MOST_LINES)
            yield _draw(plot_sensitivity, scores, caption + thinned, x=shown[0], variable=outline.variable)
        else:
            yield _draw(plot_comparison, scores, caption, by=shown[0], variable=outline.variable)
        return
    y, x = sorted(shown, key=lambda axis: axis == "learning_rate")
    mapped = medians.where(~outline.ignored(x, scores) & ~outline.ignored(y, scores)).values
    defined = mapped[np.isfinite(mapped)]
    options = {"x": x, "y": y, "variable": outline.variable}
    limits = (defined.min(), defined.max()) if len(defined) else None
    scores, thinned = _thin(scores, "transfer" if has_method else None, MOST_PANELS)
    for method in scores["transfer"].values.tolist() if has_method else [None]:
        panel = scores if method is None else scores.sel(transfer=method)
        used = [axis for axis in shown if not outline.ignored(axis, panel).all()]
        if len(used) == 2:
            yield _draw(plot_heat_map, panel, describe(panel, used) + thinned, method, limits=limits, **options)
        elif used:
            panel = panel.isel({axis: 0 for axis in shown if axis not in used})
            caption = describe(panel, used) + thinned
            yield _draw(plot_sensitivity, panel, caption, method, x=used[0], variable=outline.variable)


def _over_time(outline: Outline) -> Iterator[Picture]:
    by = next(iter([*outline.named, *outline.choices, *outline.conditions]), None)
    if by == "transfer" or not outline.choices:
        runs, tuned = (
            outline.tuned,
            f" Each method is at its best {labels.listed(outline.tunable)}." if outline.tunable else "",
        )
    else:
        best: Any = outline.costs.argmin(...)
        point = {axis: int(best[axis]) for axis in outline.choices if axis != by}
        runs = outline.result.isel(point)
        tuned = f" With {labels.setting(runs, point)}." if point else ""
    runs, thinned = _thin(runs, by, MOST_LINES)
    tuned += f" On {_seeds(outline, runs)}."
    notes = tuned + thinned
    if "task" in runs.dims:
        caption = f"Median {outline.score} for each task of the lifetime.{notes}"
        yield _draw(plot_lifetime, runs, caption, by=by, variable=outline.variable)
        yield from plasticity_pictures(runs, by, notes)
    if "performance" in runs:
        caption = f"Shortest path ÷ steps taken. A failed or unfinished episode counts as 0.{notes}"
        yield _draw(plot_learning_curves, runs, caption, by=by)
    caption = f"The share of runs that have not yet learned (Kaplan–Meier).{notes}"
    yield _draw(plot_survival, runs, caption, by=by, variable=outline.variable)
    if "retention" in runs and {"task", "replayed"} <= set(runs.dims):
        runs, thinned = _thin(runs, by, MOST_PANELS)
        caption = f"Performance on earlier tasks, replayed with frozen weights.{tuned}{thinned}"
        for panel in [runs] if by is None else [runs.isel({by: number}) for number in range(runs.sizes[by])]:
            yield _draw(plot_performance_matrix, panel, caption, by and labels.setting(panel, [by]))


def _draw(plot: Callable, result: xr.Dataset, caption: str, title: str | None = None, **options: Any) -> Picture:
    figure = Figure(figsize=(6, 4), layout="constrained")
    ax = plot(result, ax=figure.add_subplot(), **options)
    if title is not None:
        ax.set_title(literal(title))
    return Picture.of(figure, caption if title is None else f"{title}: {caption}")


def _at_first(result: xr.Dataset, axes: list[str]) -> tuple[xr.Dataset, str]:
    """The first value of each axis, and a sentence that says so."""
    first = result.isel(dict.fromkeys(axes, 0))
    return first, f" With {labels.setting(first, axes)}." if axes else ""


def _thin(result: xr.Dataset, axis: str | None, most: int) -> tuple[xr.Dataset, str]:
    """At most `most` evenly spaced values of an axis, and a sentence that says so."""
    if axis is None or result.sizes[axis] <= most:
        return result, ""
    positions = np.linspace(0, result.sizes[axis] - 1, most).round().astype(int)
    return result.isel({axis: positions}), f" Only {most} of the {result.sizes[axis]} values of {axis} are drawn."


def _each_tuned(outline: Outline) -> str:
    return f", each at its best {labels.listed(outline.tunable)}" if outline.tunable else ""


def _seeds(outline: Outline, runs: xr.Dataset) -> str:
    if runs.sizes["seed"] < outline.seeds:
        return f"the {labels.counted(runs.sizes['seed'], 'seed')} held out from that choice"
    return f"all {outline.seeds:,} seeds" if outline.seeds > 1 else "the only seed"
