"""Choosing a setting without flattering it."""

from typing import Any

import numpy as np
import xarray as xr

from lrl_jax.analysis import finish_lines, results
from lrl_jax.analysis.results import Names
from lrl_jax.analysis.statistics.bootstrap import Statistic
from lrl_jax.analysis.statistics.samples import Samples
from lrl_jax.analysis.statistics.summary import summarise
from lrl_jax.core.errors import InputError


def tune(
    result: xr.Dataset | xr.DataArray,
    over: Names,
    variable: str | None = None,
    statistic: Statistic = "mean",
    *,
    choosing_share: float = 0.5,
    higher_is_better: bool | None = None,
) -> xr.Dataset:
    """The later seeds' runs, at the point of the axes `over` that is best on the first `choosing_share` of seeds.

    The default is the mean with unfinished runs at their limit, since a median is blind to a setting's traps. Each
    point of the other axes gets its own choice, which becomes a coordinate. Pass the outcome to `summarise`, `compare`
    or a plot.
    """
    result, variable = results.as_dataset(result, variable)
    over = results.as_names(over)
    results.require_axes(results.require_variable(result, variable), over)
    if not over or set(over) & {"seed", *results.WITHIN_SEED}:
        raise InputError(f"over must name one or more setting axes, not {over}.")
    seeds = result.sizes.get("seed", 1)
    if seeds < 2:
        raise InputError("Choosing on some seeds and reporting on the others needs at least 2 seeds.")
    if not 0 < choosing_share < 1:
        raise InputError(f"choosing_share must lie between 0 and 1, not {choosing_share}.")
    split = min(max(int(seeds * choosing_share), 1), seeds - 1)
    best = best_point(result.isel(seed=slice(split)), over, variable, statistic, higher_is_better)
    return result.isel(seed=slice(split, None)).isel(best)


def choose_best(
    result: xr.Dataset | xr.DataArray,
    over: Names,
    variable: str | None = None,
    statistic: Statistic = "mean",
    confidence: float = 0.95,
    *,
    choosing_share: float = 0.5,
    higher_is_better: bool | None = None,
) -> xr.Dataset:
    """The summary of the best point of the axes `over`, on seeds that played no part in choosing it."""
    result, variable = results.as_dataset(result, variable)
    held_out = tune(result, over, variable, statistic, choosing_share=choosing_share, higher_is_better=higher_is_better)
    return summarise(held_out, variable, statistic, confidence)


def best_point(
    result: xr.Dataset,
    over: list[str],
    variable: str | None = None,
    statistic: Statistic = "mean",
    higher_is_better: bool | None = None,
) -> dict[str, Any]:
    """For `isel`: the position along the axes `over` that is best on all of the result's seeds."""
    runs = Samples.of(result, variable)
    if runs.meaning.beside:
        raise InputError(f"An agent that learns nothing has the best '{runs.variable}'. Choose by another variable.")
    finish_lines.warn(runs.result, runs.variable, over)
    cost = costs(runs, statistic, higher_is_better)
    # Among equal costs, undefined medians above all, the fewest unfinished runs win.
    failures = (runs.share("censored") + runs.share("non_finite")).where(cost == cost.min(over), np.inf)
    return failures.argmin(over)  # type: ignore[return-value]


def at_edge(tried: xr.DataArray, chosen: xr.DataArray) -> bool:
    """Whether a choice is the least or the greatest of three or more numbers, so that a better one may lie beyond."""
    if not results.is_numeric(tried) or tried.size < 3:
        return False
    return bool(np.isin(chosen.values, [tried.values.min(), tried.values.max()]).any())


def costs(runs: Samples, statistic: Statistic = "mean", higher_is_better: bool | None = None) -> xr.DataArray:
    """What each cell is chosen by, the lowest being the best."""
    figures = runs.at_worst().point_estimates(runs.statistic(statistic))
    return (runs.sign(higher_is_better) * figures).fillna(np.inf)
