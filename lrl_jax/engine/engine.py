"""The engine as its callers see it: a queue on the host goes in, and every run's results come out."""

import dataclasses

import jax
import numpy as np

from lrl_jax.engine import backends, devices
from lrl_jax.engine.queue import Counts, Plan, Pool, Queue, Recording, Results, work_through
from lrl_jax.learners.protocol import Episode

CPU_LANES, GPU_LANES = (16, 64), (256, 4096, 32768)
_RUNS_PER_LANE = {"cpu": 48, "gpu": 1}  # with fewer, the wait for the longest run outweighs a wider tile


def lanes_for(runs: int) -> int:
    """The lane count that suits a queue of `runs`."""
    choices, depth = (CPU_LANES, _RUNS_PER_LANE["cpu"]) if devices.on_cpu() else (GPU_LANES, _RUNS_PER_LANE["gpu"])
    return max(lanes for lanes in choices if lanes == choices[0] or lanes * depth * devices.device_count() <= runs)


@dataclasses.dataclass
class Engine:
    backend: backends.Backend = "auto"
    lanes: int | None = None
    """None suits the lanes to each queue."""
    used: set[str] = dataclasses.field(default_factory=set)
    """The back ends that have run so far."""

    def play(self, queue: Queue, recording: Recording) -> Results:
        runs, learner = len(queue.keys.index), queue.learners.rows
        lanes = self.lanes or lanes_for(runs)
        lanes = min(lanes, learner.widest_cpu_tile) if devices.on_cpu() else lanes
        name, advance = backends.choose(self.backend, queue, recording.episodes > 0)
        self.used.add(name)

        lengths = devices.share_sizes(runs)
        recorded = 12 * recording.episodes + recording.weights * devices.row_bytes(queue.priors.rows.weights)
        capacity = devices.capacity_for(int(lengths.max()), recorded)
        dealt = Queue(*(_deal(pool, capacity) for pool in queue))
        plan = Plan(advance, lanes, learner.rounds_between_refills, recording)
        results = devices.spread(work_through, plan, dealt, lengths)

        counts, weights, log = jax.tree.map(lambda result: devices.collect(result, runs), results)
        return Results(Counts(*counts.T), weights, None if log is None else Episode(*np.moveaxis(log, -1, 0)))


def _deal(pool: Pool, capacity: int) -> Pool:
    """Each device's runs, with only the rows that they use."""
    size, row_bytes = len(jax.tree.leaves(pool.rows)[0]), devices.row_bytes(pool.rows)
    indexes = devices.share_out(pool.index)
    used = [np.bincount(index, minlength=size) > 0 for index in indexes]
    kept = [np.flatnonzero(mask) for mask in used]
    room = 1 if size == 1 and not hasattr(pool.rows, "cells") else devices.capacity_for(max(map(len, kept)), row_bytes)
    rows = jax.tree.map(lambda leaf: devices.pack([leaf.take(rows, axis=0) for rows in kept], room), pool.rows)
    local = [(np.cumsum(mask, dtype=np.int32) - 1)[index] for mask, index in zip(used, indexes, strict=True)]
    return Pool(rows, devices.pack(local, capacity))
