"""The lines of a plot: which runs each is of, its style and its name."""

from typing import NamedTuple

import pandas as pd
import xarray as xr

from lrl_jax.analysis import results, selection
from lrl_jax.analysis.plots import drawing
from lrl_jax.analysis.plots.drawing import Line, literal
from lrl_jax.analysis.plots.keys import Wording
from lrl_jax.analysis.results import Names
from lrl_jax.core.errors import InputError


class Lines(NamedTuple):
    """The settings that tell the lines apart, and the axis, if any, that has a place for each line."""

    settings: list[str]
    axes: list[str]

    def of(self, summary: xr.Dataset) -> list[Line]:
        if not self.axes:
            method = summary.coords.get("transfer")
            name = "all runs" if method is None or method.ndim else literal(method.item())
            return [Line(summary, name, name, 0, 0)]
        columns = [drawing.value_names(summary[setting].values) for setting in self.settings]
        # A number says nothing without its setting's name.
        prefixes = [f"{literal(name)} " * (summary[name].dtype.kind in "biuf") for name in self.settings]
        rows = list(zip(*columns, strict=True))
        return [
            Line(summary.isel({self.axes[0]: at}), ", ".join(row), ", ".join(map(str.__add__, prefixes, row)), *style)
            for at, (row, style) in enumerate(zip(rows, _styles(rows), strict=True))
        ]

    @property
    def title(self) -> str:
        return "" if self.settings == ["transfer"] else ", ".join(map(literal, self.settings))

    def wordings(self, lines: list[Line]) -> list[Wording]:
        """For a legend: with each line's share of unfinished runs, and with only their range."""
        shares = drawing.shares_note([line.figures for line in lines])
        title = drawing.noted(self.title, shares) if self.title else shares
        return [
            Wording(self.title, [drawing.noted(line.name, drawing.context_note(line.figures)) for line in lines]),
            Wording(title, [drawing.noted(line.name, drawing.start_note(line.figures)) for line in lines]),
        ]


def choose(result: xr.Dataset, variable: str, by: Names | None, *shown: str) -> tuple[xr.Dataset, Lines]:
    """As `selection.only`, and the lines: by default of `transfer`, or else of the first axis with several values.

    Several axes become one, with a place for each combination.
    """
    free = [axis for axis in results.setting_axes(result, variable) if axis not in shown]
    if by is None:
        by = sorted(free, key=lambda axis: (result.sizes[axis] == 1, axis != "transfer"))[:1]
    axes = list(dict.fromkeys(results.as_names(by)))
    if taken := [axis for axis in axes if axis in shown]:
        raise InputError(f"'{taken[0]}' is already on the plot's x axis, so it cannot choose the lines too.")
    result = selection.only(result, variable, *shown, *axes)
    settings: list[str] = []
    for axis in axes:
        index = result.indexes.get(axis)
        settings += map(str, index.names) if isinstance(index, pd.MultiIndex) else [axis]
        if isinstance(index, pd.MultiIndex):
            result = result.reset_index(axis)
    if len(axes) > 1:
        result, axes = result.stack({", ".join(axes): axes}, create_index=False), [", ".join(axes)]
    return result, Lines(settings, axes)


def _styles(rows: list[tuple[str, ...]]) -> list[tuple[int, int]]:
    """A colour for the first setting and a pattern for the others, if there are enough. Otherwise both go in turn."""
    firsts, others = list(dict.fromkeys(row[0] for row in rows)), list(dict.fromkeys(row[1:] for row in rows))
    if 1 < len(firsts) <= len(drawing.COLOURS) and 1 < len(others) <= len(drawing.DASHES):
        return [(firsts.index(row[0]), others.index(row[1:])) for row in rows]
    return [(at, at) for at in range(len(rows))]
