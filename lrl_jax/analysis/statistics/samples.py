"""Between labelled results and the [cell, seed, within] arrays of the bootstrap."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
import xarray as xr

from lrl_jax.analysis import results
from lrl_jax.analysis.curves import CURVES, complete_curve, never_finished, unplayed
from lrl_jax.analysis.statistics.bootstrap import RESAMPLES, Statistic, resample
from lrl_jax.analysis.statistics.intervals import bounded_mean_interval, estimate_cells
from lrl_jax.core.errors import InputError
from lrl_jax.core.schema import FLAGS, PLASTICITY, Meaning, schema_coordinates

BATCH_ELEMENTS = 2_000_000
Cells = slice | np.ndarray


@dataclasses.dataclass(frozen=True)
class Samples:
    """One variable of a result. A cell is one point of the axes that are not pooled."""

    result: xr.Dataset
    variable: str
    meaning: Meaning
    grid: xr.DataArray
    """The cells' axes and coordinates."""
    pooled: list[str]
    values: np.ndarray
    unfinished: np.ndarray
    """True where the value is only a lower bound."""
    short_of_a_limit: np.ndarray
    """True where that bound is no limit, and so may be lower than a finished run's value."""

    @classmethod
    def of(cls, result: xr.Dataset | xr.DataArray, variable: str | None = None, keep: results.Names = ()) -> "Samples":
        result, variable = results.as_dataset(result, variable)
        values, keep = results.require_variable(result, variable), results.as_names(keep)
        if "seed" in keep:
            raise InputError("'seed' cannot be kept: the statistics are taken over it.")
        if "seed" in values.coords and "seed" not in values.dims:
            return cls.of(result.expand_dims("seed"), variable, keep)
        results.require_axes(values, ["seed", *keep])
        if values.size == 0:
            raise InputError(f"The result holds no runs: its axes have the sizes {dict(values.sizes)}.")
        meaning, cut_short = results.meaning(result, variable), xr.DataArray(False)
        short_of_a_limit = cut_short
        if variable in CURVES and "episode" in values.dims:
            values = complete_curve(result, variable)
            if meaning.censored_in:
                played = ~unplayed(result, variable).any(_pooled(values, keep))
                cut_short = never_finished(result, variable) & played
        elif meaning.censored_in:
            cut_short = results.unfinished(result)
            short_of_a_limit = results.short_of_a_limit(result, meaning.censored_in)
        pooled = _pooled(values, keep)
        of_runs = [name for name in values.coords if set(pooled) & set(values[name].dims)]
        grid = values.drop_vars({*of_runs, *schema_coordinates(values)}).isel(dict.fromkeys(pooled, 0))
        shape = {axis: values.sizes[axis] for axis in (*grid.dims, *pooled)}
        arrays = (_arrange(array, shape) for array in (values, cut_short, short_of_a_limit))
        return cls(result, variable, meaning, grid, pooled, *arrays)

    @property
    def seeds(self) -> int:
        return self.values.shape[1]

    def statistic(self, asked: Statistic | None) -> Statistic:
        if self.meaning.statistic and asked not in (None, self.meaning.statistic):
            raise InputError(f"'{self.variable}' is defined by the {self.meaning.statistic}, so it has no {asked}.")
        return asked or self.meaning.statistic or "median"

    def sign(self, higher_is_better: bool | None) -> int:
        """The factor that makes lower better."""
        if higher_is_better is None and self.meaning.better is None:
            raise InputError(f"The result does not say which way '{self.variable}' is better: give higher_is_better.")
        return -1 if (self.meaning.better == "higher" if higher_is_better is None else higher_is_better) else 1

    def share(self, name: str) -> xr.DataArray:
        """The share of each cell's runs that are `censored` or `non_finite`."""
        return self._cell_means(results.flag(self.result, name))

    def context(self) -> dict[str, xr.DataArray]:
        """What every figure of these runs is reported beside."""
        beside = self.meaning.beside
        shares = {name: self.share(name) for name in FLAGS}
        return shares | ({beside: self._cell_means(self.result[beside])} if beside else {})

    def label(self, figures: np.ndarray) -> xr.DataArray:
        """One figure for each cell, on the cells' axes."""
        return xr.DataArray(np.array(figures).reshape(self.grid.shape), self.grid.coords, self.grid.dims)

    def batches(self) -> Iterator[slice]:
        """Slices of cells small enough to resample in bounded memory."""
        size = max(BATCH_ELEMENTS // max(self.values[0].size, RESAMPLES), 1)
        return (slice(start, start + size) for start in range(0, len(self.values), size))

    def for_a_mean(self, cells: Cells) -> np.ndarray:
        """The values, with NaN for an unfinished run that has no limit to be counted at."""
        return np.where(self.short_of_a_limit[cells], np.nan, self.values[cells].astype(np.float64))

    def at_worst(self) -> "Samples":
        """These runs with any that stopped short of a limit counted as the longest of them all."""
        if not self.short_of_a_limit.any():
            return self
        values = np.where(self.short_of_a_limit, np.nanmax(self.values), self.values)
        return dataclasses.replace(self, values=values, short_of_a_limit=np.zeros_like(self.short_of_a_limit))

    def resample(self, cells: Cells, statistic: Statistic, resamples: int = RESAMPLES) -> np.ndarray:
        return resample(self._values_for(cells, statistic), self.unfinished[cells], statistic, resamples)

    def estimates(self, cells: Cells, statistic: Statistic, confidence: float) -> np.ndarray:
        """[cell, (estimate, low, high)]."""
        values, least, most = self._values_for(cells, statistic), self.meaning.least, self.meaning.most
        # A run may fail outright, but no network has all its units idle: allowing for one would swamp the reading.
        if statistic == "mean" and math.isfinite(most - least) and self.variable not in PLASTICITY:
            return bounded_mean_interval(values, least, most, confidence)
        figures = estimate_cells(values, self.unfinished[cells], statistic, confidence)
        figures[:, 1:] = figures[:, 1:].clip(least, most)
        return figures

    def point_estimates(self, statistic: Statistic) -> xr.DataArray:
        """The statistic without an interval; not finite where censoring leaves it undefined."""
        return self.label(np.concatenate([self.resample(cells, statistic, 0) for cells in self.batches()]))

    def _values_for(self, cells: Cells, statistic: Statistic) -> np.ndarray:
        return self.for_a_mean(cells) if statistic == "mean" else self.values[cells]

    def _cell_means(self, values: xr.DataArray) -> xr.DataArray:
        means = values.variable.mean([axis for axis in values.dims if axis not in self.grid.dims])
        return self.label(means.set_dims(dict(self.grid.sizes)).values)


def _pooled(values: xr.DataArray, keep: list[str]) -> list[str]:
    return ["seed", *(axis for axis in results.WITHIN_SEED if axis in values.dims and axis not in keep)]


def _arrange(array: xr.DataArray, shape: dict) -> np.ndarray:
    sizes, seed_axis = list(shape.values()), list(shape).index("seed")
    return array.variable.set_dims(shape).values.reshape(math.prod(sizes[:seed_axis]), sizes[seed_axis], -1)
