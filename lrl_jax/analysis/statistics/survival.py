"""Kaplan–Meier curves of the runs still learning, and the areas under them."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy import stats

from lrl_jax.analysis import finish_lines
from lrl_jax.analysis.results import Names
from lrl_jax.analysis.statistics.bootstrap import block_weights, seed_blocks
from lrl_jax.analysis.statistics.intervals import estimate_cells, share_interval
from lrl_jax.analysis.statistics.samples import Samples
from lrl_jax.core.errors import InputError

GRID_POINTS = 256


def survival_curve(
    result: xr.Dataset | xr.DataArray,
    variable: str | None = None,
    confidence: float = 0.95,
    *,
    times: ArrayLike | None = None,
    keep: Names = (),
) -> xr.Dataset:
    """The share of runs unfinished after each `time`, with a pointwise band that resamples whole seeds.

    The curve is NaN beyond the last time at which a censored run was seen.
    """
    runs = Samples.of(result, variable, keep)
    cells = _cells(runs)
    finish_lines.warn(runs.result, runs.variable)
    times = _grid(runs.values) if times is None else np.unique(np.asarray(times, float))
    figures = np.empty((len(cells), len(times), 3))
    for number, cell in enumerate(cells):
        grid = np.union1d(_grid(cell.times), times)
        variance = cell.resampled(grid)[1:, np.searchsorted(grid, times)].var(axis=0)
        figures[number] = share_interval(cell.curve.evaluate(times), variance, runs.seeds, confidence)
        # A curve only falls, which narrows the band where every run, or none, has finished.
        figures[number, :, 1] = np.maximum.accumulate(figures[number, ::-1, 1])[::-1]
        figures[number, :, 2] = np.minimum.accumulate(figures[number, :, 2])
        figures[number, times > cell.known_until] = np.nan
    dims, shape = (*runs.grid.dims, "time"), (*runs.grid.shape, len(times))
    curves = {name: (dims, figures[..., column].reshape(shape)) for column, name in enumerate(_FIGURES)}
    return _dataset(runs, curves, statistic="survival", confidence=confidence).assign_coords(time=times)


def restricted_mean(
    result: xr.Dataset | xr.DataArray,
    variable: str | None = None,
    horizon: float | None = None,
    confidence: float = 0.95,
    *,
    keep: Names = (),
) -> xr.Dataset:
    """The mean of min(time to finish, `horizon`): the area under the survival curve.

    The default horizon is the longest that every cell has observed, so that cells can be compared.
    """
    runs = Samples.of(result, variable, keep)
    cells = _cells(runs)
    finish_lines.warn(runs.result, runs.variable)
    longest = min(cell.known_until for cell in cells)
    if horizon is None:
        horizon = min(longest, float(runs.values.max()))
    if not 0 <= horizon <= longest or np.isinf(horizon):
        raise InputError(
            f"horizon must be finite and between 0 and {longest:g}, where censoring ends the data, not {horizon:g}."
        )
    figures = np.concatenate(
        [
            estimate_cells(cell.pseudo_values(horizon)[None], cell.times[None] >= horizon, "mean", confidence)
            for cell in cells
        ]
    )
    figures = figures.clip(0, horizon)
    areas = {name: runs.label(figures[:, column]) for column, name in enumerate(_FIGURES)}
    return _dataset(runs, {**areas, "horizon": horizon}, statistic="restricted mean", confidence=confidence)


_FIGURES = ("estimate", "low", "high")


class _Cell:
    """The runs of one cell, as [seed, within]."""

    def __init__(self, times: np.ndarray, unfinished: np.ndarray) -> None:
        self.times, self.finished = times.astype(np.float64), ~unfinished
        self.curve = stats.ecdf(stats.CensoredData.right_censored(self.times.ravel(), ~self.finished.ravel())).sf
        self.known_until = float(self.times.max()) if self.curve.probabilities[-1] > 0 else np.inf

    def resampled(self, grid: np.ndarray) -> np.ndarray:
        """[draw, grid]: each resample's curve with times rounded up to the grid. Only their spread is used."""
        weights, columns = block_weights(len(self.times)), len(grid) + 1
        slots = (seed_blocks(len(self.times))[:, None] * columns + np.searchsorted(grid, self.times)).ravel()
        leaving, finishing = (
            weights @ np.bincount(slots, counted, minlength=weights.shape[1] * columns).reshape(-1, columns)
            for counted in (None, self.finished.ravel())
        )
        at_risk = leaving[:, ::-1].cumsum(axis=1)[:, ::-1]
        return np.cumprod(1 - finishing / at_risk.clip(min=1), axis=1)[:, :-1]

    def pseudo_values(self, horizon: float) -> np.ndarray:
        """The area under the curve plus each run's influence on it: min(time, horizon), if none is censored sooner."""
        times, at = np.unique(self.times.clip(max=horizon).ravel(), return_inverse=True)
        finished = (self.finished & (self.times < horizon)).ravel()
        at_risk, finishing = np.bincount(at)[::-1].cumsum()[::-1], np.bincount(at, finished)
        area_after = (self.curve.evaluate(times) * np.diff(times, append=horizon))[::-1].cumsum()[::-1]
        stake = area_after / (at_risk - finishing).clip(min=1)
        influence = (stake * finishing / at_risk).cumsum()[at] - stake[at] * finished
        return (times[0] + area_after[0] + self.times.size * influence).reshape(self.times.shape)


def _cells(runs: Samples) -> list[_Cell]:
    if not (np.isfinite(runs.values) & (runs.values >= 0)).all():
        raise InputError(f"Survival needs a time for every run, but '{runs.variable}' has negative or missing values.")
    # Leaving the curve says that a run was as likely to finish as the rest, which only a limit in this unit can say.
    return list(map(_Cell, runs.at_worst().values, runs.unfinished))


def _grid(times: np.ndarray) -> np.ndarray:
    """Every distinct time, or if there are many, a grid that is fine both where runs are dense and in the tail."""
    distinct = np.unique(times).astype(np.float64)
    if len(distinct) <= GRID_POINTS:
        return distinct
    levels = np.linspace(0, 1, GRID_POINTS // 2)
    return np.union1d(np.quantile(times, levels, method="nearest"), np.round(levels * distinct[-1]))


def _dataset(runs: Samples, figures: dict, **attrs: object) -> xr.Dataset:
    return xr.Dataset({**figures, **runs.context(), "seeds": runs.seeds}, attrs={"variable": runs.variable, **attrs})
