"""A result's figures as a table, with intervals and the best in bold."""

from typing import Literal

import numpy as np
import xarray as xr

from lrl_jax.analysis import finish_lines, labels, results, selection
from lrl_jax.analysis.results import Names
from lrl_jax.analysis.statistics.baseline import Baseline, Given
from lrl_jax.analysis.statistics.bootstrap import Statistic
from lrl_jax.analysis.statistics.samples import Samples
from lrl_jax.analysis.statistics.summary import summarise
from lrl_jax.analysis.statistics.tuning import tune
from lrl_jax.analysis.tables.markup import FORMATS, Entry, Table
from lrl_jax.core.errors import InputError, suggest

_ENDS = ("low", "high", "ratio_low", "ratio_high")


def summary_table(
    result: xr.Dataset | xr.DataArray,
    rows: Names | None = None,
    columns: str | None = None,
    variable: str | None = None,
    statistic: Statistic | None = None,
    confidence: float = 0.95,
    *,
    over: Names = (),
    baseline: Given | None = None,
    brief: bool = False,
    format: Literal["latex", "markdown"] = "latex",
    higher_is_better: bool | None = None,
) -> str:
    """The statistic and its interval for each value of `rows`, and of `columns` if given, as LaTeX or Markdown.

    `rows` is one axis or several: by default `transfer`, or else the only axis of settings left. The best figure for
    each problem is bold, but never across learners whose finish lines differ. Each entry is tuned along `over` by the
    same statistic, on seeds that are not reported. A `baseline` adds a column with each row's `ratio_to_baseline`; with
    `columns`, the ratios take the figures' place. `brief` leaves out the intervals and the shares of unfinished runs.
    LaTeX needs the package booktabs. Names are escaped.
    """
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. {suggest(format, FORMATS)}")
    result, variable = results.as_dataset(result, variable)
    if not isinstance(columns, str | None):
        raise InputError(f"columns must name one axis, not {columns!r}. rows takes several.")
    over = results.as_names(over)
    rows = _default_rows(result, variable, [columns, *over]) if rows is None else results.as_names(rows)
    if not rows:
        raise InputError("rows must name at least one axis.")
    shown = rows if columns is None else [*rows, columns]
    if len({*shown, *over}) < len(shown) + len(over):
        raise InputError(f"rows, columns and over must name different axes, not {', '.join([*shown, *over])}.")
    result = selection.scores(result, variable)
    samples = Samples.of(result, variable)
    statistic, sign = samples.statistic(statistic), samples.sign(higher_is_better)
    runs = tune(result, over, variable, statistic, higher_is_better=sign < 0) if over else result
    against = None
    if baseline is not None:
        # Without a spec, only the caller knows which axes are the agent's.
        axes = None if selection.stored_json(result, "spec") or not over else over
        if set(over) & set(finish_lines.uneven_axes(result)):
            axes = over
        against = Baseline.of(result, baseline, variable, statistic, axes, sign < 0)
        against = against.reported_on(runs)
        runs = against.on_its_seeds(runs) if against.axis in shown else against.rivals(runs)
    runs = selection.only(runs, variable, *shown, showing="table")
    summary = summarise(runs, variable, statistic, confidence, keep=shown)
    if against:
        ratios = against.ratios(runs, confidence, shown)
        summary = summary.assign({name: ratios[name].variable for name in ("ratio", "ratio_low", "ratio_high")})
    # An agent that learns nothing has the best forgetting.
    rivals = [] if samples.meaning.beside else _rival_axes(runs, rows, shown)
    costs = sign * summary["estimate"]
    summary["best"] = (costs == costs.min(rivals)) & (costs.count(rivals) > 1)
    if brief:
        summary = summary.assign({end: summary[end] * np.nan for end in _ENDS if end in summary})
    uneven = finish_lines.notice(runs, against.runs if against else None)
    uneven = uneven or finish_lines.notice(result) * bool(set(over) & set(finish_lines.uneven_axes(result)))
    sentences = [_caption(summary, _subject(runs, over), over, against, result.sizes["seed"]), uneven]
    if brief and (most := _unfinished(summary).max().item()):
        sentences.append(f"Up to {labels.percent(most)} of an entry's runs did not finish.")
    caption, beside = " ".join(filter(None, sentences)), samples.meaning.beside
    if columns is None:
        return FORMATS[format](_listing(summary, runs, rows, over, against, beside, caption, brief))
    return FORMATS[format](_grid(summary, rows, columns, beside, caption, brief))


def _default_rows(result: xr.Dataset, variable: str, taken: list[str | None]) -> list[str]:
    axes = results.setting_axes(result, variable)
    free = [axis for axis in axes if axis not in taken]
    free = [axis for axis in free if result.sizes[axis] > 1] or free
    if "transfer" in axes or not free:
        return ["transfer"]
    if len(free) > 1:
        raise InputError(f"The result has no axis 'transfer', so name the rows, as in rows={free!r}.")
    return free


def _rival_axes(result: xr.Dataset, rows: list[str], shown: list[str]) -> list[str]:
    """The axes along which one value can be the best. Without a spec, each column is taken for a problem."""
    known = shown if selection.stored_json(result, "spec") else rows
    return [axis for axis in known if axis not in {*selection.unranked(result), *results.WITHIN_SEED}]


def _listing(
    summary: xr.Dataset,
    runs: xr.Dataset,
    rows: list[str],
    over: list[str],
    against: Baseline | None,
    beside: str | None,
    caption: str,
    brief: bool,
) -> Table:
    points = _points(summary, rows)
    columns = [(axis, [_name(point, axis) for point in points]) for axis in rows]
    for axis in over:
        chosen = _points(runs, rows)
        texts = ["–" if selection.ignored(run, axis).all() else labels.label(run[axis].item()) for run in chosen]
        columns.append((axis, list(map(Entry, texts))))
    columns.append((labels.quantity(summary.variable, summary.statistic), [_figure(point) for point in points]))
    if against:
        columns.append((f"÷ {against.name}", [_ratio(point)._replace(bold=False) for point in points]))
    if beside:
        columns.append((beside.replace("_", " "), [Entry(_number(point[beside].item())) for point in points]))
    if _unfinished(summary).any() and not brief:
        columns.append(("unfinished", [Entry(labels.percent(_unfinished(point).item())) for point in points]))
    headings, entries = zip(*columns, strict=True)
    return Table(headings, list(zip(*entries, strict=True)), len(rows) + len(over), caption)


def _grid(summary: xr.Dataset, rows: list[str], columns: str, beside: str | None, caption: str, brief: bool) -> Table:
    def cell(point: xr.Dataset) -> Entry:
        entry, share = _ratio(point) if "ratio" in point else _figure(point), _unfinished(point).item() * (not brief)
        notes = [entry.note, beside and f"from {point[beside].item():.2f}", share and f"[{labels.percent(share)}]"]
        return entry._replace(note=" ".join(filter(None, notes)))

    headings = [*rows, *map(labels.label, summary[columns].values.tolist())]
    lines = [
        [*(_name(row, axis) for axis in rows), *map(cell, _points(row, [columns]))] for row in _points(summary, rows)
    ]
    if "ratio" in summary:
        caption = f"Ratios of the {caption[0].lower()}{caption[1:]}"
    if _unfinished(summary).any() and not brief:
        caption += " Square brackets hold the share of runs unfinished."
    return Table(headings, lines, len(rows), caption, "" if columns == "transfer" else columns)


def _points(result: xr.Dataset, axes: list[str]) -> list[xr.Dataset]:
    positions = np.ndindex(*(result.sizes[axis] for axis in axes))
    return [result.isel(dict(zip(axes, at, strict=True))) for at in positions]


def _name(point: xr.Dataset, axis: str) -> Entry:
    return Entry(labels.label(point[axis].item()))


def _figure(point: xr.Dataset) -> Entry:
    text = "≥" * bool(point["restricted"]) + _number(point["estimate"].item())
    return Entry(text, _interval(point["low"].item(), point["high"].item()), bool(point["best"]))


def _ratio(point: xr.Dataset) -> Entry:
    ratio, low, high = (point[f"ratio{end}"].item() for end in ("", "_low", "_high"))
    return Entry(_number(ratio), "" if low == high == 1 else _interval(low, high), bool(point["best"]))


def _number(value: float) -> str:
    """As `labels.number`, but with trailing zeros, so that a column's figures have as many digits."""
    text = f"{value:#.3g}".removesuffix(".") if 0 < abs(value) < 100 else labels.number(value)
    return text.replace("-", "−")


def _interval(low: float, high: float) -> str:
    span = labels.span(low, high, _number)
    return f"({span.replace(' to ', ' to ' if low < 0 else '–')})" if span else ""


def _unfinished(summary: xr.Dataset) -> xr.DataArray:
    return summary["censored"] + summary["non_finite"]


def _subject(runs: xr.Dataset, over: list[str]) -> list[str]:
    """What every entry has in common, and so no heading names: the method, and any value that was selected."""
    spec = selection.stored_json(runs, "spec")
    fixed = [axis for axis in ("transfer", *spec.get("axes", ())) if axis in runs.coords and not runs[axis].ndim]
    fixed = [axis for axis in dict.fromkeys(fixed) if axis not in over and not selection.ignored(runs, axis).all()]
    methods = [runs["transfer"].item()] if "transfer" in fixed else list(spec.get("transfer", ()))
    others = [axis for axis in fixed if axis != "transfer"]
    sentences = [f"The method is {methods[0]}."] if len(methods) == 1 and "transfer" not in runs.dims else []
    return sentences + [f"All have {labels.setting(runs, others)}."] * bool(others)


def _caption(summary: xr.Dataset, subject: list[str], over: list[str], against: Baseline | None, seeds: int) -> str:
    quantity, reported = labels.quantity(summary.variable, summary.statistic), summary["seeds"].item()
    intervals = f", with {labels.percent(summary.confidence)} intervals" * bool(summary["low"].notnull().any())
    sentences = [f"{quantity[0].upper()}{quantity[1:]} over {labels.counted(reported, 'seed')}{intervals}.", *subject]
    if against:
        sentences.append(f"The baseline is {against.description}.")
    if reported < seeds:
        chosen = f"Each entry's {labels.listed(over)}" if over else "Its setting"
        verb = "were" if len(over) > 1 else "was"
        sentences.append(f"{chosen} {verb} chosen on {labels.counted(seeds - reported, 'other seed')}.")
    if summary["best"].any():
        sentences.append("The best is in bold.")
    if summary["restricted"].any():
        sentences.append("A mean counts unfinished runs at their limit, so it is a lower bound.")
    return " ".join(sentences)
