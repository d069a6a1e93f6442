"""Learners that differ in what counts as learned. Their costs are of different races, so none of them is the best."""

import functools
import warnings
from collections.abc import Iterable

import xarray as xr

from lrl_jax.core.schema import fact, finish_line_notice


class FinishLineWarning(UserWarning):
    """Figures that stand side by side are of runs that stop at different points."""


def uneven_axes(result: xr.Dataset) -> list[str]:
    """The axes along which the finish line moves. One such as `goals` says so itself, and is left out."""
    lines = fact(result, "finish_line")
    if lines is None:
        return []
    axes = [str(axis) for axis in lines.dims if axis not in result.attrs.get("criteria", "").split()]
    return [axis for axis in axes if (lines.variable != lines.variable.isel({axis: slice(1)}).squeeze(axis)).any()]


def notice(result: xr.Dataset, baseline: xr.Dataset | None = None) -> str:
    """That the finish lines differ within the result, or from the baseline's, and how to level them; or nothing."""
    own = _lines(result, "the result")
    if uneven_axes(result):
        return finish_line_notice(own)
    others = [] if baseline is None else _lines(baseline, "the baseline")
    if not others or {line for _, line in own} <= {line for _, line in others}:
        return ""
    return finish_line_notice([*own, *(("the baseline", line) for _, line in others)])


def warn(result: xr.Dataset, variable: str, across: Iterable[str] | None = None) -> None:
    """If the finish line moves along any of the axes `across`, by default all. Curves are level episode by episode."""
    uneven = set(uneven_axes(result))
    if "episode" not in result[variable].dims and (uneven if across is None else uneven.intersection(across)):
        warn_once(notice(result))


@functools.cache
def warn_once(message: str) -> None:
    """Python's own memory of a warning is wiped whenever a library changes the filters, as xarray often does."""
    if message:
        warnings.warn(message, FinishLineWarning, stacklevel=1)


def _lines(result: xr.Dataset, unnamed: str) -> list[tuple[str, str]]:
    lines = fact(result, "finish_line")
    if lines is None:
        return []
    kinds = result["kind"].variable if "kind" in result.coords else xr.Variable((), unnamed)
    sizes = dict(kinds.sizes) | dict(lines.sizes)
    return list(zip(*(each.set_dims(sizes).values.ravel().tolist() for each in (kinds, lines.variable)), strict=True))
