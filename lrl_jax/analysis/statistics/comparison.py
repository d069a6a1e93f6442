"""One setting against another, on the same seeds."""

from typing import Any

import numpy as np
import xarray as xr
from scipy import stats

from lrl_jax.analysis import finish_lines, results
from lrl_jax.analysis.results import Names
from lrl_jax.analysis.statistics.bootstrap import Statistic
from lrl_jax.analysis.statistics.intervals import mean_interval, percentile_interval, share_interval
from lrl_jax.analysis.statistics.samples import Cells, Samples
from lrl_jax.core.errors import InputError


def compare(
    result: xr.Dataset | xr.DataArray,
    a: Any,
    b: Any,
    dim: str = "transfer",
    variable: str | None = None,
    statistic: Statistic | None = None,
    confidence: float = 0.95,
    *,
    keep: Names = (),
    higher_is_better: bool | None = None,
) -> xr.Dataset:
    """`a` against `b`, two labels of the axis `dim`, on the same seeds.

    `difference` is a's statistic minus b's and `ratio` a's over b's. `probability_of_improvement` is the chance that
    a run of a beats any run of b. Each has its `_low` and `_high`. A metric of your own needs `higher_is_better`.
    """
    result, variable = results.as_dataset(result, variable)
    if dim == "seed":
        raise InputError("Runs are paired on 'seed', so compare along another axis.")
    for label in (a, b):
        results.require_label(results.require_variable(result, variable), dim, label)
    if dim in finish_lines.uneven_axes(result):
        finish_lines.warn(result.sel({dim: [a, b]}), variable, [dim])
    first, second = (Samples.of(result.sel({dim: label}), variable, keep) for label in (a, b))
    sign, statistic = first.sign(higher_is_better), first.statistic(statistic)
    figures = np.concatenate(
        [_figures(first, second, cells, statistic, sign, confidence) for cells in first.batches()], axis=1
    )
    # Coordinates that vary along `dim`, such as each method's tuned setting, describe neither side alone.
    one_sided = [name for name in result.coords if dim in result[name].dims]
    comparison = {
        name + suffix: first.label(figures[row, :, column])
        for row, name in enumerate(("difference", "ratio", "probability_of_improvement"))
        for column, suffix in enumerate(("", "_low", "_high"))
    }
    for side, runs in {"a": first, "b": second}.items():
        comparison |= {f"{name}_{side}": first.label(figure.values) for name, figure in runs.context().items()}
    cut_short = first.label((first.unfinished | second.unfinished).any(axis=(1, 2)))
    comparison["undefined"] = cut_short & comparison["difference"].isnull()
    comparison["restricted"] = cut_short & ~comparison["undefined"] & (statistic == "mean")
    attrs = {"a": str(a), "b": str(b), "variable": variable, "statistic": statistic, "confidence": confidence}
    return xr.Dataset({**comparison, "seeds": first.seeds}, attrs=attrs).drop_vars(one_sided, errors="ignore")


def _figures(
    first: Samples, second: Samples, cells: slice, statistic: Statistic, sign: int, confidence: float
) -> np.ndarray:
    """[(difference, ratio, probability of improvement), cell, (estimate, low, high)]."""
    chance = _probability_of_improvement(_costs(first, cells, sign), _costs(second, cells, sign), confidence)
    return np.stack([*contrasts(first, cells, second, cells, statistic, confidence), chance])


def contrasts(
    first: Samples, cells: slice, second: Samples, partners: Cells, statistic: Statistic, confidence: float
) -> np.ndarray:
    """[(difference, ratio), cell, (estimate, low, high)] of each of the `cells` against its partner in `second`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if statistic == "mean":
            return _of_means(first.for_a_mean(cells), second.for_a_mean(partners), confidence)
        # Many cells may share a partner, which is then sorted once.
        distinct, repeated = np.unique(np.arange(len(second.values))[partners], return_inverse=True)
        a, b = first.resample(cells, statistic), second.resample(distinct, statistic)[repeated]
        a, b = np.where(np.isinf(a), np.nan, a), np.where(np.isinf(b), np.nan, b)
        return percentile_interval(np.stack([a - b, a / b]), first.seeds, confidence)


def _of_means(a: np.ndarray, b: np.ndarray, confidence: float) -> np.ndarray:
    """The difference and the ratio. To first order, the logarithm of a ratio of means errs as a mean does."""
    mean_a, mean_b = a.mean(axis=(1, 2), keepdims=True), b.mean(axis=(1, 2), keepdims=True)
    factors = np.exp(mean_interval(a / mean_a - b / mean_b, confidence))
    factors[:, 0] = 1
    factors[((mean_a <= 0) | (mean_b <= 0)).ravel(), 1:] = np.nan
    ratio = (mean_a / mean_b)[:, 0] * factors
    return np.stack([mean_interval(a - b, confidence), np.where(np.isfinite(ratio), ratio, np.nan)])


def _costs(runs: Samples, cells: slice, sign: int) -> np.ndarray:
    """[cell, task, seed, repeat], in which an unfinished run loses to any finished one."""
    costs = np.where(runs.unfinished[cells], np.inf, sign * runs.values[cells].astype(np.float64))
    repeats = runs.result.sizes["repeat"] if "repeat" in runs.pooled else 1
    return costs.reshape(len(costs), runs.seeds, -1, repeats).swapaxes(1, 2)


def _probability_of_improvement(a: np.ndarray, b: np.ndarray, confidence: float) -> np.ndarray:
    """Agarwal et al.'s (2021): Mann–Whitney's U over all pairs of runs on a task, averaged over the tasks.

    Its variance is DeLong's, from the share of the other side that each seed's runs beat.
    """
    shape, seeds = a.shape, a.shape[2]
    a, b = a.reshape(*shape[:2], -1), b.reshape(*shape[:2], -1)
    among_all = np.split(stats.rankdata(np.concatenate([a, b], axis=2), axis=2), 2, axis=2)
    a_loses, b_loses = (
        ((rank - stats.rankdata(own, axis=2)) / own.shape[2]).reshape(shape).mean(axis=(1, 3))
        for rank, own in zip(among_all, (a, b), strict=True)
    )
    return share_interval(b_loses.mean(axis=1), (b_loses - a_loses).var(axis=1) / seeds, seeds, confidence)
