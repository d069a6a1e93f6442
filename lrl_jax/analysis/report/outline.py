"""What a sweep asks: which variable is its score, and which axes are choices rather than conditions."""

import dataclasses
import functools
import itertools
from collections.abc import Mapping

import numpy as np
import xarray as xr

from lrl_jax.analysis import results, selection
from lrl_jax.analysis.statistics.samples import Samples
from lrl_jax.analysis.statistics.tuning import best_point, costs, tune
from lrl_jax.core.schema import FLAGS

CONTROL = "none"
MOST_PROBLEMS = 6
EXTRA_COSTS = ("source_steps", "probe_steps")


@dataclasses.dataclass(frozen=True)
class Outline:
    result: xr.Dataset
    variable: str
    conditions: list[str]
    """Axes that change the problem, such as the maze's size. None of their values is "the best"."""
    choices: list[str]
    """Axes that change the agent."""

    @classmethod
    def of(cls, result: xr.Dataset) -> "Outline":
        result, variable = results.as_dataset(result)
        results.require_axes(results.require_variable(result, variable), "seed")
        result = result.squeeze([axis for axis in results.setting_axes(result, variable) if result.sizes[axis] == 1])
        result = results.in_order(result, results.setting_axes(result, variable))
        problem = selection.unranked(result)
        axes = sorted(results.setting_axes(result, variable), key=lambda axis: axis != "transfer")
        conditions = [axis for axis in axes if axis in problem]
        return cls(result, variable, conditions, [axis for axis in axes if axis not in conditions])

    @property
    def axes(self) -> list[str]:
        return [*self.conditions, *self.choices]

    @property
    def problems(self) -> list[dict[str, int]]:
        """For `isel`: the points of the conditions that get a finding and pictures."""
        positions = np.ndindex(*(self.result.sizes[axis] for axis in self.conditions))
        return [dict(zip(self.conditions, at, strict=True)) for at in itertools.islice(positions, MOST_PROBLEMS)]

    def at(self, point: Mapping[str, int | slice]) -> "Outline":
        """The outline of some of the problems."""
        result = self.result.isel(point)
        return Outline(result, self.variable, [axis for axis in self.conditions if axis in result.dims], self.choices)

    @property
    def named(self) -> list[str]:
        """The choices among names, such as `transfer` or `remedy`. They are there to be compared."""
        return [axis for axis in self.choices if axis == "transfer" or not results.is_numeric(self.result[axis])]

    def apart(self, axes: list[str]) -> "Outline":
        """With these choices, bar the method, taken for conditions, so that each value is shown and none tuned away."""
        axes = [axis for axis in axes if axis != "transfer"]
        if not axes:
            return self
        choices = [axis for axis in self.choices if axis not in axes]
        return Outline(self.result, self.variable, [*self.conditions, *axes], choices)

    @property
    def tunable(self) -> list[str]:
        """The choices that each method makes for itself."""
        return [axis for axis in self.choices if axis != "transfer"]

    @property
    def score(self) -> str:
        """The variable, in words."""
        return self.variable.replace("_", " ")

    @property
    def seeds(self) -> int:
        return self.result.sizes["seed"]

    @property
    def has_control(self) -> bool:
        return "transfer" in self.choices and CONTROL in self.result["transfer"].values.tolist()

    @property
    def scores(self) -> xr.Dataset:
        """The result without its bulky records."""
        return self.result[[name for name in (self.variable, *EXTRA_COSTS, *FLAGS) if name in self.result]]

    def ignored(self, axis: str, at: xr.Dataset) -> xr.DataArray:
        """Whether `axis` has no effect, at each point of a selection."""
        return selection.ignored(at, axis)

    @functools.cached_property
    def distinct(self) -> xr.DataArray:
        """False for each setting that only repeats an earlier one."""
        distinct = xr.ones_like(self.medians, bool)
        for axis in self.axes:
            later = xr.DataArray(np.arange(distinct.sizes[axis]) > 0, dims=axis)
            distinct = distinct & ~(self.ignored(axis, self.result) & later)
        return distinct

    def number_of_runs(self, where: xr.DataArray | bool = True) -> int:
        """How many of the distinct settings' runs `where` is true for."""
        return int((xr.ones_like(self.result[self.variable], bool) & self.distinct & where).sum())

    @functools.cached_property
    def medians(self) -> xr.DataArray:
        return Samples.of(self.scores, self.variable).point_estimates("median")

    @functools.cached_property
    def costs(self) -> xr.DataArray:
        """What settings are chosen by."""
        return costs(Samples.of(self.scores, self.variable))

    @functools.cached_property
    def tuned(self) -> xr.Dataset:
        """Each method and condition at its best setting: on held-out seeds, unless there is only one seed."""
        if not self.tunable:
            return self.result
        if self.seeds == 1:
            return self.result.isel(best_point(self.scores, self.tunable, self.variable))
        return tune(self.result, self.tunable, self.variable)
