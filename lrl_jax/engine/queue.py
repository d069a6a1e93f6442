"""One device's queue of runs, played on a fixed number of lanes. A lane whose run ends takes the next."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from lrl_jax.core.lanes import choose, count, materialise
from lrl_jax.engine.xla import Job
from lrl_jax.learners.protocol import Episode, Run

Advance = Callable[[Job, Run, int, bool], tuple[Run, Episode | None]]


class Pool(NamedTuple):
    """Values that several runs may share: `rows` has a leading axis, and run `i` uses row `index[i]`."""

    rows: Any
    index: Any

    def for_lanes(self, runs: Array) -> Any:
        index = self.index[runs]

        def gather(leaf: Array) -> Array:
            if len(leaf) == 1:
                return jnp.broadcast_to(leaf[0][..., None], (*leaf.shape[1:], len(runs)))
            return jnp.moveaxis(leaf.at[index].get(mode="promise_in_bounds"), 0, -1)

        return jax.tree.map(gather, self.rows)


class Queue(NamedTuple):
    learners: Pool
    mazes: Pool
    priors: Pool
    keys: Pool


class Recording(NamedTuple):
    """What to keep of each run beside its counts."""

    weights: bool = False
    episodes: int = 0
    """How many episodes to log."""


class Plan(NamedTuple):
    advance: Advance
    lanes: int
    rounds: int
    recording: Recording


class Counts(NamedTuple):
    learned: Any
    steps: Any
    episodes: Any
    regret: Any
    finite: Any
    total_steps: Any
    total_episodes: Any


class Results(NamedTuple):
    """Each has the runs on its first axis."""

    counts: Any
    weights: Any
    episodes: Any


def work_through(plan: Plan, queue: Queue, length: Array) -> Results:
    """Play the first `length` runs. `counts` and `episodes` hold `Counts` and `Episode` along their last axis."""
    capacity, recording = len(queue.keys.index), plan.recording

    def load(number: Array) -> tuple[Job, Run]:
        # Lanes past the end of the queue repeat its last run, and what they find is dropped.
        return begin(queue, jnp.clip(number, 0, length - 1))

    def play_and_refill(carry: tuple) -> tuple:
        job, run, number, done, queued, results = carry
        number = jnp.where(done, queued + jnp.cumsum(count(done)) - 1, number)
        job, fresh = load(number)
        run = materialise(choose(done, fresh, run))
        played, log = plan.advance(job, run, plan.rounds, recording.episodes > 0)
        if log is not None:
            results = results._replace(episodes=_write_log(results.episodes, log, number, length, run))
        finished = ~job.learner.unfinished(job.maze, played)
        row = jnp.where(finished & (number < length), number, capacity)
        return None, played, number, finished, queued + count(done).sum(), _write(results, row, job, played)

    def work_remains(carry: tuple) -> Array:
        _, _, number, done, queued, _ = carry
        return (queued < length) | (~done & (number < length)).any()

    lanes = jnp.zeros(plan.lanes, jnp.int32)
    job, run = jax.eval_shape(load, lanes)
    weights_shape = job.learner.policy(job.maze).shape
    blank = Results(
        jnp.zeros((capacity, len(Counts._fields)), jnp.int32),
        jnp.zeros((capacity, *weights_shape), jnp.float32) if recording.weights else None,
        jnp.zeros((capacity, recording.episodes, len(Episode._fields)), jnp.int32) if recording.episodes else None,
    )
    idle = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), run)
    return lax.while_loop(work_remains, play_and_refill, (None, idle, lanes, lanes == 0, jnp.int32(0), blank))[-1]


def begin(queue: Queue, runs: Array) -> tuple[Job, Run]:
    """One lane for each of `runs`, at its beginning. Each lane's starts point into its own part of the table of cells."""
    cells = queue.mazes.rows.cells
    mazes = Pool(queue.mazes.rows.replace(cells=None), queue.mazes.index).for_lanes(runs)
    mazes = mazes.replace(cells=cells, starts=mazes.starts + queue.mazes.index[runs] * cells[0].size)
    job = materialise(Job(queue.learners.for_lanes(runs), mazes, queue.keys.for_lanes(runs)))
    return job, job.learner.begin(job.maze, queue.priors.for_lanes(runs), job.key)


def _write(results: Results, row: Array, job: Job, run: Run) -> Results:
    weights = job.learner.weights(run.agent, job.learner.policy(job.maze))
    finite = jnp.isfinite(weights).reshape(-1, len(row)).all(0)
    counts = Counts(*job.learner.score(run), finite, run.tally.steps, run.tally.episodes)
    results = results._replace(counts=results.counts.at[row].set(jnp.stack(counts, -1, dtype=jnp.int32), mode="drop"))
    if results.weights is None:
        return results
    return results._replace(weights=results.weights.at[row].set(jnp.moveaxis(weights, -1, 0), mode="drop"))


def _write_log(episodes: Array, log: Episode, number: Array, length: Array, before: Run) -> Array:
    ended = log.steps > 0
    row = jnp.where(ended & (number < length), number, len(episodes))
    column = before.tally.episodes + jnp.cumsum(count(ended), axis=0) - 1
    return episodes.at[row, column].set(jnp.stack(log, -1), mode="drop")
