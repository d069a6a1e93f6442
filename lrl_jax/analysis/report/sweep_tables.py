"""A sweep's tables: every figure with its interval and its share of unfinished runs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from lrl_jax.analysis import labels, metrics
from lrl_jax.analysis.curves import unplayed
from lrl_jax.analysis.report.outline import CONTROL, EXTRA_COSTS, Outline
from lrl_jax.analysis.report.page import Table, TableCell
from lrl_jax.analysis.statistics.comparison import compare
from lrl_jax.analysis.statistics.summary import summarise
from lrl_jax.core.schema import FLAGS, PERFORMANCE, has_probes

MOST_ROWS = 200
INTERVALS = "Small figures are 95% intervals, where there are enough seeds for one. ≥ marks a lower bound."
Column = list[TableCell]


def sweep_tables(outline: Outline) -> list[Table]:
    apart = outline.apart(outline.named)
    tables = [_methods(apart)] if apart.has_control or (apart.tunable and "transfer" in apart.choices) else []
    return [*tables, *_metrics(apart), _settings(outline)]


def _methods(outline: Outline) -> Table:
    tuned, cut = _first_conditions(outline)
    axes = [*outline.conditions, "transfer"]
    summary = summarise(tuned, outline.variable)
    columns = _median_and_mean(outline, tuned, axes)
    note = f"{INTERVALS}{_tuning_note(outline)}{cut}"
    if outline.has_control:
        methods = tuned["transfer"].values.tolist()
        pairs = [compare(tuned, method, CONTROL, variable=outline.variable, statistic="mean") for method in methods]
        paired = xr.concat(pairs, tuned["transfer"].reset_coords(drop=True), data_vars="all")
        paired["restricted"] = False  # a ratio of two lower bounds is no bound
        headings = {"ratio": f"mean ÷ {CONTROL}", "probability_of_improvement": f"chance of beating {CONTROL}"}
        for name, heading in headings.items():
            entries = _figures(paired, axes, name, labels.number if name == "ratio" else labels.percent)
            columns[heading] = _against_control(entries, summary, axes)
        note += f" Comparisons with {CONTROL}, which learns from scratch, are paired on seeds."
    names = _names(outline, tuned, summary, axes, outline.tunable)
    return _table("Methods", note, names, columns | _shares(summary, axes))


def _metrics(outline: Outline) -> list[Table]:
    tuned, cut = _first_conditions(outline)
    found: dict[str, xr.DataArray] = {}
    if "performance" in tuned and outline.has_control:
        found["jumpstart"] = metrics.jumpstart(tuned)
        if unplayed(tuned).any():
            cut += " Forward transfer needs whole curves: run with stop_when_learned = false."
        else:
            found["forward transfer"] = metrics.forward_transfer(tuned)
    if "retention" in tuned and tuned.sizes.get("task", 1) > 1:
        forgetting = metrics.forgetting(tuned)
        learned = PERFORMANCE.declare(forgetting[metrics.END_OF_TASK].reset_coords(drop=True), metrics.END_OF_TASK)
        found |= {"end-of-task performance": learned, "forgetting": forgetting}
    if "regret" in tuned and (found or "task" in tuned.dims):
        found["total regret"] = metrics.total_regret(tuned)
    if not found:
        return []
    axes = [axis for axis in outline.axes if axis in tuned.dims]
    columns = {name: _figures(summarise(values, statistic="mean"), axes) for name, values in found.items()}
    summary = summarise(tuned, outline.variable, "mean")
    for name in columns.keys() & {"jumpstart", "forward transfer"}:
        columns[name] = _against_control(columns[name], summary, axes)
    names = _names(outline, tuned, summary, axes, outline.tunable)
    note = f"Means; forward transfer and forgetting are Continual World's. {INTERVALS}{_tuning_note(outline)}{cut}"
    if "total regret" in found and has_probes(tuned):
        note += " Regret leaves out the probe runs."
    return [_table("Lifelong metrics", note, names, columns | _shares(summary, axes))]


def _settings(outline: Outline) -> Table:
    names = [
        name for name in dict.fromkeys([outline.variable, "steps", *EXTRA_COSTS, *FLAGS]) if name in outline.result
    ]
    scores, axes, title = outline.result[names], ["row"] if outline.axes else [], "Every setting"
    note = f"{INTERVALS} A mean scores unfinished runs at their limit."
    distinct, costs = (array.transpose(*outline.axes).values for array in (outline.distinct, outline.costs))
    rows = np.argwhere(distinct)
    if not distinct.all():
        note += " A dash marks a setting that has no effect."
    if len(rows) > MOST_ROWS:
        title = f"The {MOST_ROWS} lowest of {len(rows):,} settings, by the mean"
        rows = rows[np.argsort(costs[distinct], kind="stable")[:MOST_ROWS]]
        note += " These rows were picked on the seeds that they report, which flatters them."
    scores = scores.isel({axis: ("row", at) for axis, at in zip(outline.axes, rows.T, strict=True)})
    median = summarise(scores, outline.variable)
    columns = _median_and_mean(outline, scores, axes)
    if outline.variable != "steps" and "steps" in scores:
        columns["median steps"] = _figures(summarise(scores, "steps"), axes)
    for cost in EXTRA_COSTS:
        if cost in scores and scores[cost].any():
            columns[labels.quantity(cost, "mean")] = _figures(summarise(scores, cost, "mean"), axes)
    settings = _names(outline, scores, median, axes, outline.axes)
    return _table(title if outline.axes else "All runs", note, settings, columns | _shares(median, axes))


def _median_and_mean(outline: Outline, runs: xr.Dataset, axes: list[str]) -> dict[str, Column]:
    return {
        labels.quantity(outline.variable, statistic): _figures(summarise(runs, outline.variable, statistic), axes)
        for statistic in ("median", "mean")
    }


def _first_conditions(outline: Outline) -> tuple[xr.Dataset, str]:
    """The tuned runs, with as many conditions as fit a table, and a sentence if some do not."""
    room = MOST_ROWS // outline.result.sizes.get("transfer", 1)
    tuned = outline.tuned
    for axis in outline.conditions:
        tuned = tuned.isel({axis: slice(max(room, 1))})
        room //= tuned.sizes[axis]
    return tuned, "" if tuned.sizes == outline.tuned.sizes else " Only the first conditions are listed."


def _tuning_note(outline: Outline) -> str:
    if not outline.tunable:
        return ""
    if outline.seeds == 1:
        return " Each row shows the best setting on the only seed, which flatters it."
    held_out = outline.tuned.sizes["seed"]
    chosen = labels.counted(outline.seeds - held_out, "seed")
    return f" Each row's setting was chosen by the mean on {chosen} and is reported on the other {held_out:,}."


def _table(title: str, note: str, names: dict[str, Column], columns: dict[str, Column]) -> Table:
    return Table(title, note, list(names), list(columns), list(zip(*names.values(), *columns.values(), strict=True)))


def _flat(array: xr.DataArray, like: xr.DataArray, axes: list[str]) -> list[Any]:
    return array.variable.set_dims({axis: like.sizes[axis] for axis in axes}).values.ravel().tolist()


def _texts(array: xr.DataArray, like: xr.DataArray, axes: list[str]) -> Column:
    return [TableCell(labels.label(value)) for value in _flat(array, like, axes)]


def _names(
    outline: Outline, runs: xr.Dataset, summary: xr.Dataset, axes: list[str], dashed: list[str]
) -> dict[str, Column]:
    """Each row's setting, with a dash for any of the axes `dashed` that it ignores."""
    names = {axis: _texts(summary[axis], summary["estimate"], axes) for axis in outline.axes}
    for axis in dashed:
        names[axis] = _dashed(names[axis], _flat(outline.ignored(axis, runs), summary["estimate"], axes))
    return names


def _against_control(entries: Column, summary: xr.Dataset, axes: list[str]) -> Column:
    """The control is not set against itself."""
    return _dashed(entries, _flat(summary["transfer"] == CONTROL, summary["estimate"], axes))


def _dashed(entries: Column, dashes: list[bool]) -> Column:
    return [TableCell("–") if dash else entry for entry, dash in zip(entries, dashes, strict=True)]


def _figures(
    summary: xr.Dataset, axes: list[str], name: str = "estimate", form: Callable[[float], str] = labels.number
) -> Column:
    prefix = "" if name == "estimate" else f"{name}_"
    parts = (
        _flat(summary[part], summary[name], axes) for part in (name, f"{prefix}low", f"{prefix}high", "restricted")
    )
    return [
        TableCell(("≥ " if restricted else "") + form(value), labels.span(low, high, form), bool(np.isnan(value)))
        for value, low, high, restricted in zip(*parts, strict=True)
    ]


def _shares(summary: xr.Dataset, axes: list[str]) -> dict[str, Column]:
    return {
        name.replace("_", "-"): [
            TableCell(labels.percent(share)) for share in _flat(summary[name], summary[name], axes)
        ]
        for name in FLAGS
        if name == "censored" or summary[name].any()
    }
