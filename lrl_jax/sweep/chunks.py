"""Computing one chunk of a sweep, here or on a cluster's worker."""

import functools
import importlib.metadata
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from lrl_jax.core.numerics import standard_numerics
from lrl_jax.engine import devices
from lrl_jax.engine.engine import Engine
from lrl_jax.experiment.lifetime import live
from lrl_jax.experiment.one_transfer import transfer_once
from lrl_jax.experiment.variables import Variables
from lrl_jax.spec.spec import Options, Point
from lrl_jax.sweep.placing import place
from lrl_jax.sweep.store.origin import CodeMark


class Order(NamedTuple):
    """Everything that one chunk depends on."""

    points: dict[str, Point]
    seeds: NDArray[np.int64]
    tasks: range
    """Which targets, or which stretch of a life."""
    options: Options
    states: Sequence[NDArray[np.int32] | None]
    """For each point, the `state` in which the tasks before left its lives."""
    marked: Sequence[tuple[CodeMark, Point]] = ()
    """What the user's code computed for the caller, if a worker is to compute the chunk."""


def compute(order: Order) -> xr.Dataset:
    engine, points = Engine(order.options.backend), list(order.points.values())
    with standard_numerics():
        if points[0].lifetime is None:
            results = transfer_once(engine, points, order.seeds, order.options, order.tasks)
        else:
            results = live(engine, points, order.seeds, order.options, order.tasks, order.states)
    chunk, backend = _labelled(order, results), " + ".join(sorted(engine.used))
    chunk.attrs |= {"backend": backend, "device": devices.device_kind(), "versions": json.dumps(versions())}
    return chunk


@functools.cache
def versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in ("lrl_jax", "jax", "jaxlib", "optax", "numpy")}


def release() -> str:
    """Within one of these, the same code has the same jaxpr."""
    return ", ".join([*(f"{name} {versions()[name]}" for name in ("lrl_jax", "jax", "optax")), devices.device_kind()])


def _labelled(order: Order, results: Sequence[Variables]) -> xr.Dataset:
    variables: Variables = {}
    seeds, tasks, point = order.seeds, order.tasks, next(iter(order.points.values()))
    sizes = {"point": len(results), "seed": len(seeds)}
    for row, own in enumerate(results):
        for name, (dims, values) in own.items():
            place(variables, name, (*sizes, *dims), values[None], sizes, (slice(row, row + 1), slice(None)))
    coords: dict[str, Any] = {"point": np.array(list(order.points), object), "seed": seeds}
    attrs, names = {"first_task": tasks.start}, point.tasks.target_names
    dropped, task_dim = {"repeat"} if order.options.repeats == 1 else set(), "task"
    if point.lifetime is None:
        attrs["targets"], task_dim = len(names), "target"
        if len(names) == 1:
            dropped.add("task")
        else:
            coords["target"] = list(names[tasks.start : tasks.stop])
    elif len(called := {each.tasks.task_names(tasks) for each in order.points.values()}) == 1 and all(called):
        coords["maze"] = "task", np.array(called.pop())

    def shown(dims: tuple[str, ...], values: NDArray) -> tuple[list[str], NDArray]:
        kept = [task_dim if dim == "task" else dim for dim in dims if dim not in dropped]
        return kept, values[tuple(0 if dim in dropped else slice(None) for dim in dims)]

    return xr.Dataset({name: shown(*variable) for name, variable in variables.items()}, coords, attrs)
