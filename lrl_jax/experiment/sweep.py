"""`run` and `load`."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from lrl_jax.core.errors import InputError
from lrl_jax.engine import devices
from lrl_jax.engine.engine import lanes_for
from lrl_jax.experiment import cluster
from lrl_jax.experiment.chunks import Order, compute, versions
from lrl_jax.experiment.grid import Grid
from lrl_jax.experiment.identity import input_digests
from lrl_jax.experiment.planning import measure, plan, queue_length, runs_per_seed
from lrl_jax.experiment.progress import Advance, progress_bar
from lrl_jax.experiment.reading import SpecLike, read_spec
from lrl_jax.experiment.spec import Options, Spec
from lrl_jax.experiment.store import Store
from lrl_jax.experiment.table import Table


def run(spec: SpecLike, out: str | Path | None = None, *, client: Any = None, progress: bool = False) -> xr.Dataset:
    """Run a spec: a `Spec`, a mapping or the path of a TOML file.

    With `out`, results are stored in that folder as they come, and whatever it already holds is not run again.
    `client` is a dask.distributed `Client`, or a scheduler's address.
    """
    return fill(read_spec(spec), out, client=client, progress=progress).dataset()


def load(out: str | Path, partial: bool = False) -> xr.Dataset:
    """A stored sweep. An unfinished one is refused unless `partial`, which gives the seeds that are complete."""
    store = Store(out)
    table = Table(store.manifest()[0])
    for chunk in store.chunks(table.grid):
        table.add(chunk)
    if table.done.all():
        return table.dataset()
    if partial and table.done.all(0).any():
        return table.dataset().assign_attrs(unfinished=what_is_missing(table))
    advice = " A spec of only the finished points gives their results at once."
    if table.done.all(0).any():
        advice = " With partial=True, load gives the seeds that are complete."
    raise InputError(f"{out} is unfinished: {what_is_missing(table)} Run its spec again to finish it.{advice}")


def fill(
    spec: Spec,
    out: str | Path | None,
    *,
    client: Any = None,
    shard: tuple[int, int] = (0, 1),
    progress: bool | Advance = False,
    keeps_values: bool = True,
) -> Table:
    """Compute what is missing of the spec, or of every `shard[1]`-th seed of it."""
    measure(spec)
    table, store = Table(spec.grid, keeps_values), None if out is None else Store(out)
    options, lanes = spec.options, None if client else lanes_for(queue_length(spec) // shard[1])
    if store is not None:
        options, lanes = _resume(store, spec, table, lanes)
    missing = np.zeros_like(table.done)
    missing[:, shard[0] :: shard[1]] = ~table.done[:, shard[0] :: shard[1]]

    with contextlib.ExitStack() as stack:
        client = stack.enter_context(cluster.connected(client))
        total = int(missing.sum()) * runs_per_seed(spec)
        advance = progress if callable(progress) else stack.enter_context(progress_bar(total, shown=progress))
        works = plan(spec, missing, at_least=2 * cluster.slots(client) if client else 1)
        orders = (Order({i: spec.points[i] for i in work.identities}, work.seeds, options, lanes) for work in works)
        for chunk in _computed(spec, orders, client, advance):
            if store is not None:
                store.write(chunk)
            table.add(chunk)
    return table


def stored_runs(spec: Spec, out: str | Path) -> int:
    """How many of the spec's runs `out` already holds. It writes nothing, and refuses what `run` would."""
    store, table = Store(out), Table(spec.grid, keeps_values=False)
    for chunk in store.chunks(Grid.from_data(store.extended(spec.grid, _inputs(spec), {})["spec"])):
        table.add(chunk)
    return int(table.done.sum()) * runs_per_seed(spec)


def what_is_missing(table: Table) -> str:
    lacking = table.grid.seeds[~table.done.all(0)]
    named = ", ".join(map(str, lacking[:5])) + (f", … {lacking[-1]}" if len(lacking) > 5 else "")
    points = f"{(~table.done.all(1)).sum():,} of {len(table.done):,} points"
    return f"{len(lacking):,} of {len(table.grid.seeds):,} seeds ({named}) are missing at {points}."


def _inputs(spec: Spec) -> dict[str, str]:
    return input_digests(itertools.chain.from_iterable(spec.points.values()), spec.axes)


def _resume(store: Store, spec: Spec, table: Table, lanes: int | None) -> tuple[Options, int | None]:
    """Read the store into `table`. On the kind of device that began it, go on with its back end and lanes."""
    here = {"versions": versions(), "device": devices.device_kind(), "backend": spec.backend, "lanes": lanes}
    began = store.admit(spec.grid, _inputs(spec), here)
    for chunk in store.chunks(Grid.from_data(began["spec"]), set_aside_damaged=True):
        table.add(chunk)
    if began["device"] != here["device"]:
        return spec.options, lanes
    backend = "xla" if table.provenance["backend"] == {"xla"} else began["backend"]
    if spec.backend not in ("auto", backend) and table.provenance["backend"] - {spec.backend}:
        raise InputError(
            f"The spec conflicts with the stored one: backend was '{backend}' and is now '{spec.backend}'."
        )
    return spec.options.replace(backend=backend if spec.backend == "auto" else spec.backend), began["lanes"]


def _computed(spec: Spec, orders: Iterator[Order], client: Any, advance: Advance) -> Iterator[xr.Dataset]:
    if client:
        for chunk in cluster.compute_on(client, orders):
            advance(chunk["steps"].size)
            yield chunk
        return
    for order in orders:
        pairs = len(order.points) * len(order.seeds)
        yield compute(order, tick=lambda pairs=pairs: advance(pairs * spec.repeats))  # type: ignore[misc]
        if spec.lifetime is None:
            advance(pairs * runs_per_seed(spec))
