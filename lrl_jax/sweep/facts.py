"""The facts of a result's schema, from what its components declare."""

import functools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from lrl_jax.components.settings import annotations
from lrl_jax.core.schema import IGNORES, Unit, with_schema
from lrl_jax.learners import LEARNERS, Learner
from lrl_jax.spec.grid import Cell, Grid
from lrl_jax.spec.spec import Spec
from lrl_jax.spec.unread import unread_at


class Declared(NamedTuple):
    """What a point's components say of themselves. A chunk keeps it, so that loading needs none of the user's code."""

    limit_unit: Unit
    curve_length: int
    unread: str = ""
    """The settings that make no difference at the point, with spaces between."""
    criteria: str = " ".join(Learner.criteria)

    @classmethod
    def by(cls, learner: Learner, unread: str = "") -> "Declared":
        return cls(learner.limit_unit, learner.length, unread, " ".join(learner.criteria))

    def finish_line(self, cell: Cell) -> str:
        """What counts as learned at the point, such as "goals 50"."""
        settings = cell["learner"]
        return ", ".join(f"{key} {settings[key]}" for key in sorted(self.criteria.split()) if key in settings)


def declaring(chunk: xr.Dataset, spec: Spec) -> xr.Dataset:
    def declared(point: str) -> Declared:
        return Declared.by(spec.points[point].learner, " ".join(key for _, key in unread_at(spec, point)))

    columns = zip(Declared._fields, zip(*map(declared, chunk["point"].values), strict=True), strict=True)
    return chunk.assign_coords({name: ("point", list(column)) for name, column in columns})


def declared_in(chunk: xr.Dataset) -> dict[str, Declared]:
    """By point. The chunks of 0.2.0 and earlier hold no declarations, but name their learners."""
    points = chunk["point"].values.tolist()
    if "limit_unit" not in chunk.coords:
        return {point: _declared_by_name(json.dumps(json.loads(point)["learner"])) for point in points}
    columns = (chunk[name].values.tolist() for name in Declared._fields if name in chunk.coords)
    return dict(zip(points, map(Declared, *columns), strict=True))


def described(result: xr.Dataset, grid: Grid, index: NDArray[np.intp], declared: Sequence[Declared]) -> xr.Dataset:
    """The result with its schema. `index` says which of the `declared` points each position of the grid is."""
    dims = list(grid.dims.values())

    def on_grid(by_point: Sequence[Any]) -> xr.DataArray:
        return xr.DataArray(np.array(by_point)[index], dims=dims)

    units, lengths, unread, criteria = zip(*declared, strict=True)
    point = xr.DataArray(index, dims=dims)
    facts = {"curve_length": on_grid(lengths)} if "episode" in result.dims else {}
    cells = grid.points()[0].values()
    facts["finish_line"] = on_grid([own.finish_line(cell) for own, cell in zip(declared, cells, strict=True)])
    for dim in (dim for dim in dims if point.sizes[dim] > 1):
        run_once = point == point.isel({dim: 0})
        facts[IGNORES + dim] = run_once.all(dim) | on_grid([dim in keys.split() for keys in unread]).all(dim)
    result.attrs["criteria"] = " ".join(sorted(set(" ".join(criteria).split())))
    return with_schema(result, on_grid(units), **facts)


@functools.cache
def _declared_by_name(described: str) -> Declared:
    settings = json.loads(described)
    if (cls := LEARNERS.get(settings["kind"])) is None:
        return Declared(Learner.limit_unit, np.iinfo(np.int32).max)
    return Declared.by(cls(**{key: settings[key] for key in annotations(cls) if key in settings}))
