"""Many settings against one baseline, which is never tuned on the seeds that report it."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import xarray as xr

from lrl_jax.analysis import finish_lines, labels, results, selection
from lrl_jax.analysis.results import Names
from lrl_jax.analysis.statistics.bootstrap import Statistic
from lrl_jax.analysis.statistics.comparison import contrasts
from lrl_jax.analysis.statistics.samples import Samples
from lrl_jax.analysis.statistics.tuning import at_edge, tune
from lrl_jax.core.errors import InputError, suggest

Given = str | xr.Dataset | xr.DataArray
"""The name of a method or a learner in the result, or the runs of any other baseline."""
NAMED_ALONG = ("transfer", "kind")


def ratio_to_baseline(
    result: xr.Dataset | xr.DataArray,
    baseline: Given = "none",
    variable: str | None = None,
    statistic: Statistic | None = None,
    confidence: float = 0.95,
    *,
    over: Names | None = None,
    higher_is_better: bool | None = None,
) -> xr.Dataset:
    """Each setting's statistic ÷ the tuned baseline's: `ratio`, `ratio_low` and `ratio_high`, paired on seeds.

    `baseline` names a method or a learner of the result, or is a result of its own with the same seeds. It is tuned by
    the same statistic on the first half of the seeds, and all figures are of the other half. It is tuned along `over`,
    by default every axis that it reads and that leaves the problem as it is; with no such axis, all seeds are used.
    Its choices become coordinates, such as `baseline_learning_rate`.
    """
    result, variable = results.as_dataset(result, variable)
    against = Baseline.of(result, baseline, variable, statistic, over, higher_is_better)
    return against.ratios(against.rivals(result), confidence)


@dataclasses.dataclass(frozen=True)
class Baseline:
    runs: xr.Dataset
    """At its best setting for each problem, on the seeds that are reported."""
    variable: str
    statistic: Statistic
    method: str | None
    """Its label, if it is a method or a learner of the result."""
    tuned: list[str]
    at_edge: list[str]
    """The tuned axes along which a better value may lie beyond the grid."""
    axis: str = "transfer"
    """The axis that names it."""

    @classmethod
    def of(
        cls,
        result: xr.Dataset,
        given: Given,
        variable: str,
        statistic: Statistic | None,
        over: Names | None = None,
        higher_is_better: bool | None = None,
    ) -> "Baseline":
        runs = selection.scores(_runs_of(result, given, variable), variable)
        if over is not None:
            results.require_axes(results.require_variable(result if isinstance(given, str) else runs, variable), over)
        idle = [
            axis
            for axis in results.setting_axes(runs, variable)
            if runs.sizes[axis] == 1 or selection.ignored(runs, axis).all()
        ]
        runs = runs.isel(dict.fromkeys(idle, 0))
        statistic = Samples.of(runs, variable).statistic(statistic)
        axes = results.setting_axes(runs, variable)
        tuned = _choices(runs, axes) if over is None else [axis for axis in axes if axis in results.as_names(over)]
        best = tune(runs, tuned, variable, statistic, higher_is_better=higher_is_better) if tuned else runs
        edges = [axis for axis in tuned if at_edge(runs[axis], best[axis])]
        if isinstance(given, str):
            return cls(best, variable, statistic, given, tuned, edges, _axis_of(result, given))
        return cls(best, variable, statistic, None, tuned, edges)

    @classmethod
    def if_given(
        cls,
        result: xr.Dataset,
        given: Given | None,
        variable: str,
        statistic: Statistic | None,
        over: Names | None,
        higher_is_better: bool | None,
    ) -> "Baseline | None":
        if given is None and over is not None:
            raise InputError("over says how to tune a baseline, so it needs one, such as baseline='none'.")
        return None if given is None else cls.of(result, given, variable, statistic, over, higher_is_better)

    @property
    def name(self) -> str:
        own = self.runs.coords.get(self.axis)
        return "baseline" if own is None or own.ndim else labels.label(own.item())

    @property
    def description(self) -> str:
        """Such as "none, tuned to learning_rate 1"."""
        tuned = [axis for axis in self.tuned if axis != self.axis and not selection.ignored(self.runs, axis).all()]
        if not tuned:
            return self.name
        edge = ", at the grid's edge" * bool(set(tuned) & set(self.at_edge))
        if any(self.runs[axis].ndim for axis in tuned):
            return f"{self.name}, with its {labels.listed(tuned)} tuned{edge}"
        return f"{self.name}, tuned to {labels.setting(self.runs, tuned)}{edge}"

    def reported_on(self, runs: xr.Dataset) -> "Baseline":
        """Without the seeds that tuned `runs`."""
        return dataclasses.replace(self, runs=self.runs.isel(seed=slice(-runs.sizes["seed"], None)))

    def on_its_seeds(self, result: xr.Dataset) -> xr.Dataset:
        return selection.scores(result, self.variable).isel(seed=slice(-self.runs.sizes["seed"], None))

    def rivals(self, result: xr.Dataset) -> xr.Dataset:
        """The other methods' runs, on the seeds that are reported."""
        runs = self.on_its_seeds(result)
        if self.method is None or runs.sizes.get(self.axis, 1) == 1:
            return runs
        return runs.isel({self.axis: runs[self.axis].values != self.method})

    def along(self, runs: xr.Dataset) -> xr.Dataset:
        """The baseline's runs for the problems of `runs`, in their order."""
        own = self.runs
        for axis in results.setting_axes(own, self.variable):
            if axis not in runs.coords or runs[axis].dims not in ((), (axis,)):
                raise InputError(
                    f"The baseline has the axis '{axis}' and the result does not. Select one value of it, "
                    "or name it in over to tune the baseline along it."
                )
            if missing := set(np.ravel(runs[axis]).tolist()) - set(own[axis].values.tolist()):
                raise InputError(f"The baseline was not run with {axis} {min(missing)!r}, as the result was.")
            own = own.sel({axis: runs[axis].values})
        for name in sorted(selection.conditions(runs) & set(runs.coords) & set(own.coords)):
            fixed = not own[name].ndim and name not in self.tuned and not selection.ignored(own, name).all()
            if fixed and (runs[name].values != own[name].item()).any():
                raise InputError(f"The baseline was run with {name} {own[name].item()!r}, and the result with another.")
        if "kind" not in own.dims:  # or each learner has a baseline of its own kind
            finish_lines.warn_once(finish_lines.notice(runs, own))
        return own

    def ratios(self, runs: xr.Dataset, confidence: float = 0.95, keep: Sequence[str] = ()) -> xr.Dataset:
        """Each setting of `runs`, which are on its seeds, over the baseline for the same problem."""
        own = self.along(runs)
        first, second = (
            Samples.of(runs, self.variable, keep),
            Samples.of(own, self.variable, [axis for axis in keep if axis in own.dims]),
        )
        if first.values.shape[1:] != second.values.shape[1:]:
            raise InputError("The baseline and the result must have as many targets, tasks and repeats as each other.")
        if (first.values < 0).any() or (second.values < 0).any():
            raise InputError(f"'{self.variable}' can be negative, so a ratio would mislead. Use compare's difference.")
        partners = second.label(np.arange(len(second.values))).variable.set_dims(dict(first.grid.sizes)).values.ravel()
        figures = np.concatenate(
            [
                contrasts(first, cells, second, partners[cells], self.statistic, confidence)[1]
                for cells in first.batches()
            ]
        )
        ratios = {f"ratio{end}": first.label(figures[:, column]) for column, end in enumerate(("", "_low", "_high"))}
        return xr.Dataset(
            {**ratios, **first.context(), "seeds": first.seeds},
            {f"baseline_{axis}": second.grid[axis].variable for axis in self.tuned},
            {"baseline": self.name, "variable": self.variable, "statistic": self.statistic, "confidence": confidence},
        )


def _axis_of(result: xr.Dataset, name: str) -> str:
    names = {axis: result[axis].values.tolist() for axis in NAMED_ALONG if axis in result.dims}
    for axis, own in names.items():
        if name in own:
            return axis
    if "transfer" in names and "kind" not in names:
        results.require_label(result, "transfer", name)
    hint = suggest(name, (str(label) for own in names.values() for label in own)) + " " if names else ""
    if "transfer" in names:
        raise InputError(f"Neither 'transfer' nor 'kind' has the baseline {name!r}. {hint}".strip())
    lacking = f"and 'kind' has no such learner. {hint}" if names else "nor a 'kind' axis. "
    raise InputError(
        f"The result has no 'transfer' axis in which to find the baseline {name!r}, {lacking}For a method, pass the "
        "result with its methods, or give the baseline's own runs, as in baseline=whole.sel(transfer='none')."
    )


def _runs_of(result: xr.Dataset, given: Given, variable: str) -> xr.Dataset:
    results.require_axes(results.require_variable(result, variable), "seed")
    if isinstance(given, str):
        return result.sel({_axis_of(result, given): given})
    if not isinstance(given, xr.Dataset | xr.DataArray):
        raise InputError(f"baseline must be a method's name or a result, not {given!r}.")
    runs = results.as_dataset(given, variable)[0]
    if "seed" not in runs.dims or set(runs["seed"].values.tolist()) != set(result["seed"].values.tolist()):
        raise InputError("The baseline must have the same seeds as the result, since their runs are paired.")
    return runs.sel(seed=result["seed"].values)


def _choices(runs: xr.Dataset, axes: list[str]) -> list[str]:
    choices = [axis for axis in axes if axis not in selection.unranked(runs)]
    unknown = [axis for axis in choices if axis not in ("learning_rate", "transfer")]
    if unknown and not selection.stored_json(runs, "spec"):
        raise InputError(
            f"These values carry no spec to say whether '{unknown[0]}' changes the problem or the agent. "
            f"Name the axes along which to tune the baseline, as in over={choices!r}."
        )
    return choices
