"""Which axes of a result change the problem, and cutting a result down to the axes that are shown."""

import json
from collections.abc import Iterable
from typing import Any

import xarray as xr

from lrl_jax.analysis import finish_lines, results
from lrl_jax.core.errors import InputError
from lrl_jax.core.schema import FLAGS, IGNORES, fact

CONDITIONS = ("family", "size", "goal")
"""Axes that change the problem, beside every setting of the task family and the learner's `criteria`."""


def stored_json(result: xr.Dataset, name: str) -> dict[str, Any]:
    """An attribute that holds a JSON object. It is empty for a Dataset that was made some other way."""
    try:
        value = json.loads(result.attrs.get(name, "{}"))
    except (TypeError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def conditions(result: xr.Dataset) -> set[str]:
    """The names that change the problem, or what counts as learning it. None of their values is "the best"."""
    # A stored section maps the name of each variant, here each family, to its settings.
    families = stored_json(result, "spec").get("tasks", {})
    return {*CONDITIONS, *result.attrs.get("criteria", "").split()}.union(*families.values())


def unranked(result: xr.Dataset) -> set[str]:
    """The conditions, and any axis of learners whose finish lines differ."""
    return conditions(result).union(finish_lines.uneven_axes(result))


def ignored(result: xr.Dataset, axis: str) -> xr.DataArray:
    """Whether `axis` has no effect, at each point of a selection."""
    found = fact(result, IGNORES + axis)
    return xr.DataArray(False) if found is None else found


def scores(result: xr.Dataset, variable: str) -> xr.Dataset:
    """The variable and its flags, without the bulky records."""
    results.require_variable(result, variable)
    return result[[name for name in dict.fromkeys([variable, *FLAGS]) if name in result]]


def only(result: xr.Dataset, variable: str, *shown: str, showing: str = "plot") -> xr.Dataset:
    """The variable and its flags, with no axes left but the runs' and those `shown`, which are put in order."""
    results.require_axes(results.require_variable(result, variable), shown)
    result = scores(result, variable)
    leftovers = [axis for axis in results.setting_axes(result, variable) if axis not in shown]
    return results.in_order(_without(result, leftovers, showing), shown)


def _without(result: xr.Dataset, leftovers: Iterable[str], showing: str) -> xr.Dataset:
    several = [axis for axis in leftovers if result.sizes[axis] > 1]
    if several:
        example = ", ".join(f"{axis}={result[axis].values.tolist()[0]!r}" for axis in several)
        raise InputError(
            f"This {showing} cannot show {' or '.join(map(repr, several))} as well. "
            f"Select one value first, as in result.sel({example}), or choose the best with tune()."
        )
    return result.squeeze(list(leftovers))
