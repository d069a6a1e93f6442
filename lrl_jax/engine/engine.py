"""The engine as its callers see it: runs on the host go in, and their results come out."""

import dataclasses
import functools

import jax
import numpy as np

from lrl_jax.engine import backends, devices
from lrl_jax.engine.columns import Columns
from lrl_jax.engine.dealing import Runs, deal
from lrl_jax.engine.queue import Counts, Plan, Recording, Results, work_through
from lrl_jax.learners.protocol import Episode

_RUNS_PER_CPU_LANE = 48  # with fewer, the wait for the longest run outweighs a wider tile


@functools.cache
def lane_counts() -> tuple[int, ...]:
    """The lane counts in use, for small jobs first."""
    if not devices.on_cpu():
        return 256, 4096, 32768
    if jax.__version_info__ < (0, 12):  # each operation is dispatched on its own, which a wide tile pays for
        return 32, 64
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    has_avx512 = any("AVX512" in name or name == "X86_V4" for name in extensions.get("found", ()))
    return (
        (16,) if has_avx512 else (8,)
    )  # one vector: the whole loop is then one function, and its data fits the L1 cache


def lanes_for(runs: int) -> int:
    """The lane count that suits a queue of `runs`."""
    each = runs / devices.device_count() / (_RUNS_PER_CPU_LANE if devices.on_cpu() else 1)
    return max((lanes for lanes in lane_counts() if lanes <= each), default=lane_counts()[0])


@dataclasses.dataclass
class Engine:
    backend: backends.Backend = "auto"
    lanes: int | None = None
    """None suits the lanes to each queue."""
    used: set[str] = dataclasses.field(default_factory=set)
    """The back ends that have run so far."""

    def play(self, runs: Runs, recording: Recording) -> Results:
        """Every run's results, with the runs on the first axis. A flag is 0 or 1."""
        count, learner, logged = len(runs.keys.which), runs.learners.rows, recording.episodes
        narrowest = learner.has_large_state and devices.on_cpu()
        lanes = lane_counts()[0] if narrowest else self.lanes or lanes_for(count)
        name, advance = backends.choose(self.backend, runs, logged > 0)
        self.used.add(name)

        weights, log = runs.priors.rows.weights if recording.weights else None, np.empty((0, logged, 3), np.int32)
        columns = Columns.of(Results(Counts(*np.empty((len(Counts._fields), 0), np.int32)), weights, log))
        rounds = learner.rounds_between_refills(learner.policy(runs.mazes.rows)) * (1 if devices.on_cpu() else 2)
        plan = Plan(advance, lanes, rounds, recording, columns.width)
        table = devices.spread(work_through, plan, deal(runs, devices.device_count(), 4 * columns.width))
        results = columns.views(devices.collect(table, count))
        return results._replace(episodes=Episode(*np.moveaxis(results.episodes, -1, 0)) if logged else None)
