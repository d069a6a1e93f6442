"""What the axes and variables of a result mean, and errors for those that are missing."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from lrl_jax.core.errors import InputError, suggest

Names = str | Iterable[str]

WITHIN_SEED = ("target", "task", "repeat")
"""Axes whose runs share a seed, and so are not independent."""
FLAGS = ("censored", "non_finite")
CUT_SHORT = ("steps", "steps_with_probes", "episodes", "regret", "total_regret", "episode_steps")
"""Variables of which an unfinished run gives only a lower bound."""
HIGHER_IS_BETTER = ("performance", "retention", "jumpstart", "forward_transfer")
RECORD_OPTIONS = {"performance": "curves", "episode_steps": "curves", "retention": "retention"}


def as_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_dataset(result: xr.Dataset | xr.DataArray, variable: str) -> tuple[xr.Dataset, str]:
    """A Dataset and the variable to read from it. A DataArray, such as a metric, is its own variable."""
    if isinstance(result, xr.Dataset):
        _refuse_summary(result)
        return result, variable
    if not isinstance(result, xr.DataArray):
        raise InputError(f"Expected an xarray Dataset or DataArray, not {type(result).__name__}.")
    name = str(result.name or "value")
    if name in CUT_SHORT and "censored" not in result.coords:
        raise InputError(f"'{name}' alone does not say which runs were censored. Pass the whole result.")
    flags = [flag for flag in FLAGS if flag in result.coords and flag != name]
    return result.to_dataset(name=name).reset_coords(flags), name


def require_variable(result: xr.Dataset, variable: str) -> xr.DataArray:
    if variable in result.data_vars:
        return result[variable]
    if variable in (*CUT_SHORT, *RECORD_OPTIONS):
        _refuse_summary(result)
    if variable in RECORD_OPTIONS:
        where = "the spec of a lifetime" if variable == "retention" else "the spec"
        raise InputError(f"The result has no '{variable}'. Add record = [\"{RECORD_OPTIONS[variable]}\"] to {where}.")
    raise InputError(f"The result has no variable '{variable}'. {suggest(variable, map(str, result.data_vars))}")


def require_axes(array: xr.Dataset | xr.DataArray, names: Names) -> None:
    for name in as_names(names):
        if name not in array.dims:
            hint = suggest(name, map(str, array.dims)) if array.dims else ""
            raise InputError(f"The result has no axis '{name}'. {hint}".strip())


def require_label(array: xr.Dataset | xr.DataArray, axis: str, label: Any) -> None:
    require_axes(array, axis)
    labels = array[axis].values.tolist()
    if label not in labels:
        raise InputError(f"The axis '{axis}' has no {label!r}. {suggest(label, map(str, labels))}")


def setting_axes(result: xr.Dataset, variable: str = "steps") -> list[str]:
    return [str(axis) for axis in require_variable(result, variable).dims if axis not in ("seed", *WITHIN_SEED)]


def is_numeric(values: xr.DataArray) -> bool:
    return values.dtype.kind in "iuf"


def in_order(result: xr.Dataset, axes: Iterable[str]) -> xr.Dataset:
    """The result with the numeric ones of `axes` ascending. Extending a sweep leaves new values at the end."""
    unsorted = [axis for axis in axes if is_numeric(result[axis]) and (np.diff(result[axis].values) < 0).any()]
    return result.sortby(unsorted) if unsorted else result


def has_probes(result: xr.Dataset) -> bool:
    return "probe_steps" in result and bool(result["probe_steps"].any())


def flag(result: xr.Dataset, name: str) -> xr.DataArray:
    """`censored` or `non_finite`; false throughout if the Dataset does not have it."""
    return result[name].astype(bool) if name in result else xr.DataArray(False)


def unfinished(result: xr.Dataset) -> xr.DataArray:
    return flag(result, "censored") | flag(result, "non_finite")


def _refuse_summary(result: xr.Dataset) -> None:
    if "seeds" in result.data_vars and "seed" not in result.coords:
        raise InputError("This is already a summary or a comparison. Pass the result that it was made from.")
