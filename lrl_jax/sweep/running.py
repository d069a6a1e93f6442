"""`run` and `load`."""

import contextlib
import json
import time
import warnings
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from lrl_jax.core.errors import InputError
from lrl_jax.core.files import clear_leftovers
from lrl_jax.core.numerics import standard_numerics
from lrl_jax.engine import devices
from lrl_jax.spec.grid import Grid
from lrl_jax.spec.reading import SpecLike, read_spec
from lrl_jax.spec.spec import Options, Spec
from lrl_jax.sweep import cluster
from lrl_jax.sweep.background import behind
from lrl_jax.sweep.backlog import SECONDS_STORED, SECONDS_UNSTORED, Backlog, Block
from lrl_jax.sweep.capacity import capacity_here
from lrl_jax.sweep.chunks import Order, compute, versions
from lrl_jax.sweep.facts import declaring
from lrl_jax.sweep.ledger import Ledger
from lrl_jax.sweep.lengths import grid_lasting, life_length
from lrl_jax.sweep.outcomes import Outcomes
from lrl_jax.sweep.planning import measure, task_count
from lrl_jax.sweep.progress import Advance, progress_bar
from lrl_jax.sweep.store.folder import Store
from lrl_jax.sweep.store.maker import Maker


class RoundingWarning(UserWarning):
    """New runs join stored ones that mean the same, but were rounded otherwise."""


def run(spec: SpecLike, out: str | Path | None = None, *, client: Any = None, progress: bool = False) -> xr.Dataset:
    """Run a spec: a `Spec`, a mapping or the path of a TOML file.

    With `out`, results are stored in that folder as they come, and whatever it already holds is not run again.
    `client` is a dask.distributed `Client`, or a scheduler's address.
    """
    return fill(read_spec(spec), out, client=client, progress=progress).dataset()


def load(out: str | Path, partial: bool = False) -> xr.Dataset:
    """A stored sweep. An unfinished one is refused unless `partial`, which gives the seeds that are complete.

    If no life is complete, `partial` gives the tasks that all those under way have behind them.
    """
    store = Store(out)
    manifest = store.manifest()

    def read(grid: Grid) -> Ledger:
        ledger = Ledger(grid)
        for chunk in store.chunks(manifest):
            ledger.add(chunk)
        return ledger

    ledger = read(manifest.grid)
    if ledger.done.all():
        return ledger.dataset()
    missing, lived, has_seeds = what_is_missing(ledger), ledger.reached.min(0), ledger.done.all(0).any()
    if not has_seeds and not (life_length(manifest.grid) and lived.any()):
        advice = "A spec of only the finished points gives their results at once."
    elif not partial:
        advice = f"With partial=True, load gives the {'seeds' if has_seeds else 'tasks'} that are complete."
    else:
        ledger = ledger if has_seeds else read(grid_lasting(manifest.grid, int(lived[lived > 0].min())))
        return ledger.dataset().assign_attrs(unfinished=missing)
    raise InputError(f"{out} is unfinished: {missing} Run its spec again to finish it. {advice}")


@standard_numerics()
def fill(
    spec: Spec,
    out: str | Path | None,
    *,
    client: Any = None,
    shard: tuple[int, int] = (0, 1),
    progress: bool | Advance = False,
    outcomes: Outcomes | None = None,
) -> Ledger:
    """Compute what is missing of the spec, or of every `shard[1]`-th seed of it.

    With `outcomes`, the runs are only summed there, and the ledger keeps no values.
    """
    maker = Maker(spec)
    measure(spec)
    ledger, store = Ledger(spec.grid, keeps_values=outcomes is None), None if out is None else Store(out)

    def take(chunk: xr.Dataset) -> None:
        if (entry := ledger.add(chunk)) and outcomes is not None:
            outcomes.add(entry)

    options = spec.options
    if store is not None:
        here = {"versions": versions(), "device": devices.device_kind(), "backend": spec.backend}
        manifest = store.manifest_for(maker, here)
        chosen = set()
        for chunk in store.chunks(manifest, maker, tidy=True):
            take(chunk)
            if chunk.attrs["device"] == here["device"] and "format" in chunk.attrs:  # format 1 had other back ends
                chosen.add(chunk.attrs["backend"])
        options = _keeping_backend(options, chosen)
        store.admit(maker, manifest)
        _say_if_rounding_differs(ledger, manifest.began, on_cluster=client is not None)
    reached, share = np.full_like(ledger.reached, task_count(spec)), slice(shard[0], None, shard[1])
    reached[:, share] = ledger.reached[:, share]
    total = spec.repeats * (reached.size * task_count(spec) - int(reached.sum()))
    backlog = Backlog(spec, reached, SECONDS_STORED if store or progress else SECONDS_UNSTORED)

    def order_for(block: Block) -> Order:
        points = {ledger.identities[row]: maker.points[ledger.identities[row]] for row in block.rows}
        states = [ledger.states(row, block.columns) for row in block.rows]
        marked = [] if client is None else maker.marked_points()
        return Order(points, spec.grid.seeds[block.columns], block.tasks, options, states, marked)

    with contextlib.ExitStack() as stack:
        advance = progress if callable(progress) else stack.enter_context(progress_bar(total, shown=progress))
        chunks = stack.enter_context(contextlib.closing(_computed(backlog, order_for, client, advance)))
        write = stack.enter_context(behind(store.write)) if store else None
        for chunk in chunks:
            chunk = declaring(chunk, spec)
            if write:
                write(chunk, maker.origin(chunk["point"].values.tolist()))
            take(chunk)
    if store is not None and ledger.done.all():
        clear_leftovers(store.folder)
    return ledger


def stored_runs(spec: Spec, out: str | Path) -> int:
    """How many of the spec's runs `out` already holds. It writes nothing, and refuses what `run` would."""
    store, maker, ledger = Store(out), Maker(spec), Ledger(spec.grid, keeps_values=False)
    for chunk in store.chunks(store.manifest_for(maker, {}), maker):
        ledger.add(chunk)
    return int(ledger.reached.sum()) * spec.repeats


def what_is_missing(ledger: Ledger) -> str:
    lacking = ledger.grid.seeds[~ledger.done.all(0)]
    named = ", ".join(map(str, lacking[:5])) + (f", … {lacking[-1]}" if len(lacking) > 5 else "")
    points = f"{(~ledger.done.all(1)).sum():,} of {len(ledger.done):,} points"
    return f"{len(lacking):,} of {len(ledger.grid.seeds):,} seeds ({named}) are missing at {points}."


def _say_if_rounding_differs(ledger: Ledger, began: dict[str, Any], on_cluster: bool) -> None:
    here = versions() | ({} if on_cluster else {"device": devices.device_kind()})
    earlier = {each for text in ledger.provenance["versions"] for each in json.loads(text).items()}
    earlier |= {
        *began["versions"].items(),
        *(("device", kind) for kind in (began["device"], *ledger.provenance["device"])),
    }
    changes = [f"{name} {then}, now {here[name]}" for name, then in sorted(earlier) if here.get(name, then) != then]
    if changes and not ledger.done.all():
        message = f"The stored runs were made with {'; '.join(changes)}. New runs differ from them only in rounding."
        warnings.warn(message, RoundingWarning, stacklevel=2)


def _keeping_backend(options: Options, chosen: set[str]) -> Options:
    """A sweep goes on with the back end that it has `chosen` on this kind of device."""
    if options.backend != "auto" and (others := chosen - {options.backend}):
        raise InputError(
            f"The spec conflicts with the stored one: backend was '{min(others)}' and is now '{options.backend}'."
        )
    return options.replace(backend="xla") if chosen == {"xla"} else options


def _computed(
    backlog: Backlog, order_for: Callable[[Block], Order], client: Any, advance: Advance
) -> Generator[xr.Dataset]:
    """Each chunk must be in the ledger before the next is asked for, since its lives go on from there."""
    if client is not None:
        with contextlib.closing(cluster.compute_on(client, backlog, order_for)) as chunks:
            for chunk in chunks:
                yield chunk
                advance(chunk["steps"].size)
        return
    capacity = capacity_here()
    while backlog:
        piece, began = backlog.take(capacity), time.perf_counter()
        yield (chunk := compute(order_for(piece.block)))
        advance(chunk["steps"].size)
        backlog.finished(piece, time.perf_counter() - began)
