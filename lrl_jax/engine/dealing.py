"""Runs on the host, dealt into one queue for each device."""

from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from lrl_jax.engine import devices
from lrl_jax.engine.columns import Columns
from lrl_jax.engine.queue import Entry, Queue
from lrl_jax.engine.xla import Job

_FREE_BYTES = 1 << 26  # padding that is never touched costs a CPU nothing


class Pool(NamedTuple):
    """Values that several runs may share: `rows` has a leading axis, and run `i` uses row `which[i]`."""

    rows: Any
    which: NDArray[np.intp]


class Runs(NamedTuple):
    learners: Pool
    mazes: Pool
    priors: Pool
    keys: Pool


def deal(runs: Runs, queues: int, result_bytes: int = 0) -> Queue:
    """`queues` queues along a first axis. Runs are dealt in turn, so that slow and quick ones mix evenly."""
    cells, mazes = runs.mazes.rows.cells, runs.mazes.rows.replace(cells=None)
    rows = Job(runs.learners.rows, mazes, runs.keys.rows)
    entry_columns, prior_columns = Columns.of(Entry(rows, *np.empty((2, 0), np.int32))), Columns.of(runs.priors.rows)
    hands = [Runs(*(Pool(pool.rows, pool.which[queue::queues]) for pool in runs)) for queue in range(queues)]
    used_cells, used_priors = [_used(hand.mazes) for hand in hands], [_used(hand.priors) for hand in hands]
    capacity = devices.capacity_for(len(hands[0].keys.which), result_bytes)

    def table(used: list[tuple[NDArray, NDArray]], shape: tuple[int, ...]) -> NDArray[np.int32]:
        needed = max(len(kept) for kept, _ in used)
        room = devices.capacity_for(needed, 4 * int(np.prod(shape)), _FREE_BYTES if devices.on_cpu() else 0)
        return devices.blank((queues, min(capacity, room), *shape), np.int32)

    entries = devices.blank((queues, capacity, entry_columns.width), np.int32)
    priors, tables = table(used_priors, (prior_columns.width,)), table(used_cells, cells.shape[1:])
    for queue, hand in enumerate(hands):
        (kept_cells, cells_row), (kept_priors, prior_row) = used_cells[queue], used_priors[queue]
        entry = entry_columns.views(entries[queue, : len(cells_row)])
        entry.cells_row[:], entry.prior_row[:] = cells_row, prior_row
        for into, source, pool in zip(entry.job, rows, (hand.learners, hand.mazes, hand.keys), strict=True):
            _copy(into, source, pool.which)
        _copy(prior_columns.views(priors[queue, : len(kept_priors)]), runs.priors.rows, kept_priors)
        cells.take(kept_cells, 0, tables[queue, : len(kept_cells)], "clip")
    lengths: Any = np.array([len(hand.keys.which) for hand in hands], np.int32)
    return Queue(entries, priors, tables, lengths, entry_columns, prior_columns)  # type: ignore[arg-type]


def _used(pool: Pool) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows that the pool's runs use, and each run's place among those."""
    is_used = np.bincount(pool.which) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[pool.which]


def _copy(into: Any, source: Any, rows: NDArray[np.intp]) -> None:
    jax.tree.map(lambda view, leaf: np.copyto(view, leaf.take(rows, 0)), into, source)
