"""Between labelled results and the [cell, seed, within] arrays of the bootstrap."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
import xarray as xr

from lrl_jax.analysis import results
from lrl_jax.analysis.bootstrap import RESAMPLES, Statistic, resample
from lrl_jax.analysis.curves import CURVES, complete_curve, in_schedule
from lrl_jax.core.errors import InputError

BATCH_ELEMENTS = 2_000_000


@dataclasses.dataclass(frozen=True)
class Runs:
    """One variable of a result. A cell is one point of the axes that are not pooled."""

    result: xr.Dataset
    variable: str
    grid: xr.DataArray
    """The cells' axes and coordinates."""
    pooled: list[str]
    values: np.ndarray
    unfinished: np.ndarray
    """True where the value is only a lower bound."""

    @classmethod
    def of(cls, result: xr.Dataset | xr.DataArray, variable: str, keep: results.Names = ()) -> "Runs":
        result, variable = results.as_dataset(result, variable)
        values, keep = results.require_variable(result, variable), results.as_names(keep)
        if "seed" in keep:
            raise InputError("'seed' cannot be kept: the statistics are taken over it.")
        if "seed" in values.coords and "seed" not in values.dims:
            return cls.of(result.expand_dims("seed"), variable, keep)
        results.require_axes(values, ["seed", *keep])
        if values.size == 0:
            raise InputError(f"The result holds no runs: its axes have the sizes {dict(values.sizes)}.")
        cut_short = results.unfinished(result) if variable in results.CUT_SHORT else xr.DataArray(False)
        if variable in CURVES and "episode" in values.dims:
            values = complete_curve(result, variable)
            if variable in results.CUT_SHORT:
                cut_short = cut_short & values.isnull() & in_schedule(result)
        pooled = ["seed", *(axis for axis in results.WITHIN_SEED if axis in values.dims and axis not in keep)]
        grid = values.isel(dict.fromkeys(pooled, 0), drop=True)
        shape = {axis: values.sizes[axis] for axis in (*grid.dims, *pooled)}
        return cls(result, variable, grid, pooled, _arrange(values, shape), _arrange(cut_short, shape))

    @property
    def seeds(self) -> int:
        return self.values.shape[1]

    def flags(self, name: str) -> np.ndarray:
        """`censored` or `non_finite`, arranged like the values."""
        shape = {axis: self.result.sizes[axis] for axis in (*self.grid.dims, *self.pooled)}
        return _arrange(results.flag(self.result, name), shape)

    def share(self, name: str) -> xr.DataArray:
        """The share of each cell's runs that are `censored` or `non_finite`."""
        flags = results.flag(self.result, name)
        share = flags.mean([axis for axis in flags.dims if axis not in self.grid.dims])
        return self.label(share.variable.set_dims(dict(self.grid.sizes)).values)

    def label(self, figures: np.ndarray) -> xr.DataArray:
        """One figure for each cell, on the cells' axes."""
        return xr.DataArray(np.array(figures).reshape(self.grid.shape), self.grid.coords, self.grid.dims)

    def batches(self) -> Iterator[slice]:
        """Slices of cells small enough to resample in bounded memory."""
        size = max(BATCH_ELEMENTS // max(self.values[0].size, RESAMPLES), 1)
        return (slice(start, start + size) for start in range(0, len(self.values), size))

    def resample(self, cells: slice, statistic: Statistic, resamples: int = RESAMPLES) -> np.ndarray:
        return resample(self.values[cells], self.unfinished[cells], statistic, resamples)

    def point_estimates(self, statistic: Statistic) -> xr.DataArray:
        """The statistic without an interval; infinite where censoring leaves it undefined."""
        return self.label(np.concatenate([self.resample(cells, statistic, 0) for cells in self.batches()]))


def _arrange(array: xr.DataArray, shape: dict) -> np.ndarray:
    sizes, seed_axis = list(shape.values()), list(shape).index("seed")
    return array.variable.set_dims(shape).values.reshape(math.prod(sizes[:seed_axis]), sizes[seed_axis], -1)
