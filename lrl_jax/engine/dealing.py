"""Batches of jobs, dealt into one queue for each device."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from jaxtyping import Int32
from numpy.typing import NDArray

from lrl_jax.compiler.columns import Columns
from lrl_jax.compiler.cpu import aligned
from lrl_jax.compiler.worker import new_queue
from lrl_jax.engine.batches import Batch, Pool
from lrl_jax.engine.tables import Column, Homes, Table, first_column, joined

_FREE_BYTES = 1 << 22
_SEEDS_PER_HAND = 4  # with fewer, a seed's jobs are spread over the devices


class Queue(NamedTuple):
    """One device's jobs. Arrays have spare rows, so that queues of many lengths share their compiled code."""

    progress: Int32[Array, " _"]
    """The worker's `queue`."""
    rows: Int32[Array, "tables jobs"]
    """Each job's row in each table."""
    tables: tuple[Int32[Array, "_ _"], ...]


class Done(NamedTuple):
    """What the worker writes."""

    results: Any
    handed: Any


def blank_outputs(queue: Queue, results: Columns, chains: int, handed: Columns) -> Done:
    shapes = (queue.rows.shape[1], results.width), (chains, 2 * handed.width) if chains else (1, 1)
    return Done(*(jax.ShapeDtypeStruct(shape, np.int32) for shape in shapes))


class Deal:
    """The `queue` of every device, along a first axis. Rows that are on a job's device already are read in place."""

    def __init__(self, batches: Sequence[Batch], tables: Sequence[Columns], results: Columns, devices: tuple) -> None:
        self._batches, self._devices, self._outputs = batches, devices, (results, tables[0])
        self._jobs = [range(*ends) for ends in itertools.pairwise(np.cumsum([0, *(b.size for b in batches)]).tolist())]
        self._homes, self._shares = self._share_out()
        counts, chain = [len(share) for share in self._shares], batches[0].chain
        capacity = self._room_for(max(counts), max(each.width for each in (*tables, results)))
        self.chains = self._room_for(max(counts) // chain, tables[0].width) * batches[0].loop.chained
        """Room for so many."""

        rows, words, spans = _blank(len(devices), len(tables), capacity), list[Any](), []
        for place, columns in enumerate(tables):
            pools = [batch.pools[place] for batch in batches]
            which = rows[0, place, : counts[0]] if self._homes is None else np.empty(self._jobs[-1].stop, np.int32)
            table, first = self._in_place(pools, columns, which) or (self._from_host(pools, columns, which), 0)
            words.append(table)
            spans.append((table.shape[2], first))
            for hand, share in enumerate(self._shares if self._homes else ()):
                rows[hand, place, : len(share)] = which[share]
        progress: Any = np.stack([new_queue(count, spans, chain, capacity) for count in counts])
        self.queue = Queue(progress, rows, tuple(words))

    def results(self, done: Done) -> list[Any]:
        """Each batch's share of what the devices have `done`."""
        (results, handed), chain = self._outputs, self._batches[0].chain
        table = Table(done.results, self._devices, self._homes)
        found = [table.batch(results, jobs) for jobs in self._jobs]
        if not self.chains:
            return found
        homes = self._homes and Homes(self._homes.hands[::chain], self._homes.places[::chain] // chain)
        table = Table(done.handed, self._devices, homes)
        ends = (table.batch(handed, range(jobs.start // chain, jobs.stop // chain)) for jobs in self._jobs)
        return list(zip(found, ends, strict=True))

    def _share_out(self) -> tuple[Homes | None, Sequence[Any]]:
        """Seeds are dealt in turn, so that a seed has one device throughout and slow and quick jobs mix evenly."""
        count, hands, dealt = len(self._devices), [], 0
        if count == 1:
            return None, [range(self._jobs[-1].stop)]
        for batch in self._batches:
            by_seed = batch.shape[0] >= _SEEDS_PER_HAND * count
            units = batch.shape[0] if by_seed else batch.size // batch.chain
            turns = np.arange(units, dtype=np.int32) + (0 if by_seed else dealt)
            hands.append((turns % count).repeat(batch.size // units))
            dealt += units
        homes = Homes(np.concatenate(hands), np.empty(self._jobs[-1].stop, np.int32))
        shares = [np.flatnonzero(homes.hands == hand) for hand in range(count)]
        for share in shares:
            homes.places[share] = np.arange(len(share))
        return homes, shares

    def _in_place(self, pools: Sequence[Pool], columns: Columns, which: NDArray) -> tuple[Any, int] | None:
        """A table on the devices and the first word that jobs read in it. None if going through the host is better."""
        starts = [first_column(pool.rows) for pool in pools]
        sources = {_source(pool, start): (pool, start) for pool, start in zip(pools, starts, strict=True)}
        held = [start.table for start in starts if start is not None]
        if any(table.devices != self._devices for table in held):
            return None
        if not held or (len(sources) > 1 and all(table.is_near for table in held)):
            return None
        parts = [(at.table.words, at.first) if at else self._copies(pool, columns) for pool, at in sources.values()]
        firsts = dict(zip(sources, np.cumsum([0, *(words.shape[1] for words, _ in parts)]).tolist(), strict=False))
        for batch, jobs, pool, start in zip(self._batches, self._jobs, pools, starts, strict=True):
            rows, first = pool.which, firsts[_source(pool, start)]
            if start is not None and start.table.homes and self._homes:
                hands, rows = (part[start.rows.start :][rows] for part in start.table.homes)
                if (hands != self._homes.hands[jobs.start : jobs.stop].reshape(batch.shape)).any():
                    return None
            elif start is not None:
                first += start.rows.start
            which[jobs.start : jobs.stop].reshape(batch.shape)[...] = rows + first if first else rows
        return parts[0] if len(parts) == 1 else (joined(parts, columns.width, self._devices), 0)

    def _copies(self, pool: Pool, columns: Columns) -> tuple[NDArray[np.int32], int]:
        """All the pool's rows for every device."""
        table = _blank(len(self._devices), self._room_for(_length(pool), columns.width), columns.width)
        for own in table:
            columns.write(own[: _length(pool)], pool.rows, slice(None))
        return table, 0

    def _from_host(self, pools: Sequence[Pool], columns: Columns, which: NDArray) -> NDArray[np.int32]:
        """For each device, the rows that its jobs use. Rows that several batches share are stored once."""
        distinct = {id(pool.rows): pool for pool in pools}
        ends = np.cumsum([0, *map(_length, distinct.values())]).tolist()
        spans = dict(zip(distinct, itertools.pairwise(ends), strict=True))
        for batch, jobs, pool in zip(self._batches, self._jobs, pools, strict=True):
            first = spans[id(pool.rows)][0]
            which[jobs.start : jobs.stop].reshape(batch.shape)[...] = pool.which + first if first else pool.which
        whole = _blank(1, self._room_for(ends[-1], columns.width), columns.width)
        for pool, (first, stop) in zip(distinct.values(), spans.values(), strict=True):
            columns.write(whole[0, first:stop], pool.rows, slice(None))
        if self._homes is None:
            return whole
        used = [_renumber(which, share, ends[-1]) for share in self._shares]
        table = _blank(len(used), self._room_for(max(map(len, used)), columns.width), columns.width)
        for own, kept in zip(table, used, strict=True):
            own[: len(kept)] = whole[0, kept]
        return table

    def _room_for(self, count: int, words: int) -> int:
        """A power of two. Up to `_FREE_BYTES` costs little, and a CPU never even pages in what is not used."""
        free = (_FREE_BYTES if self._devices[0].platform == "cpu" else _FREE_BYTES >> 4) // max(4 * words, 256)
        return max(1 << max(0, free.bit_length() - 1), 1 << max(0, count - 1).bit_length())


def _source(pool: Pool, start: Column | None) -> tuple[int, int]:
    return (id(pool.rows), 0) if start is None else (id(start.table), start.first)


def _length(pool: Pool) -> int:
    return max(map(len, jax.tree.leaves(pool.rows)), default=0) or int(np.max(pool.which)) + 1


def _renumber(which: NDArray, share: NDArray, stored: int) -> NDArray[np.intp]:
    """The rows that a `share` of the jobs use. Those jobs are given their places among them."""
    is_used = np.zeros(stored, bool)
    is_used[which[share]] = True
    which[share] = (np.cumsum(is_used) - 1)[which[share]]
    return np.flatnonzero(is_used)


def _blank(*shape: int) -> Any:
    """Aligned, so that a CPU device uses it in place."""
    return aligned(math.prod(shape), np.int32).reshape(shape)
