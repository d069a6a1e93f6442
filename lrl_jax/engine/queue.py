"""One device's queue of runs, played on a fixed number of lanes. A lane whose run ends takes the next."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Int32

from lrl_jax.core.lanes import choose, count, materialise, zero_after
from lrl_jax.engine.columns import Columns, as_rows
from lrl_jax.engine.xla import Job
from lrl_jax.learners.protocol import Episode, Run

Advance = Callable[[Job, Run, int, bool], tuple[Run, Episode | None]]


class Entry(NamedTuple):
    """One run as it waits. Its maze has no cells: it has the row of them, as it has that of its prior."""

    job: Job
    cells_row: Any
    prior_row: Any


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Queue:
    entries: Int32[Array, "runs width"]
    priors: Int32[Array, "priors width"]
    cells: Int32[Array, "mazes height width"]
    length: Int32[Array, ""]
    """How many entries are real."""
    entry_columns: Columns = dataclasses.field(metadata={"static": True})
    prior_columns: Columns = dataclasses.field(metadata={"static": True})

    def begin(self, runs: Array) -> tuple[Job, Run]:
        """One lane for each of `runs`, at its beginning. Its starts point into its own part of the cells."""
        job, cells_row, prior_row = self.entry_columns.lanes(self.entries, runs)
        prior = self.prior_columns.lanes(self.priors, prior_row)
        starts = job.maze.starts + cells_row * self.cells[0].size + zero_after(prior.weights)
        job = materialise(job._replace(maze=job.maze.replace(starts=starts)))
        job = job._replace(maze=job.maze.replace(cells=self.cells))
        return job, job.learner.begin(job.maze, prior, job.key)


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
    result_width: int


class Counts(NamedTuple):
    learned: Any
    steps: Any
    episodes: Any
    regret: Any
    finite: Any
    total_steps: Any
    total_episodes: Any


class Results(NamedTuple):
    """A row of the table of results."""

    counts: Counts
    weights: Any
    episodes: Any


def work_through(plan: Plan, queue: Queue) -> Int32[Array, "runs width"]:
    """Play every run, and give the table of `Results`."""
    capacity, length, logged = len(queue.entries), queue.length, plan.recording.episodes

    def refill_and_play(carry: tuple) -> tuple:
        run, number, done, queued, table = carry
        number = jnp.where(done, queued + jnp.cumsum(count(done)) - 1, number)
        # Lanes past the end of the queue repeat its last run, and what they find is dropped.
        job, fresh = queue.begin(jnp.minimum(number, length - 1))
        row = jnp.where(number < length, number, capacity)

        def play(so_far: tuple[Run, Array, Array]) -> tuple[Run, Array, Array]:
            before, _, table = so_far
            run, log = plan.advance(job, before, plan.rounds, logged > 0)
            if log is not None:
                table = _write_log(table, row, log, before.tally.episodes, logged)
            return run, ~job.learner.unfinished(job.maze, run), table

        # A refill copies every weight, so it waits until a lane needs it.
        refilled = materialise(choose(done, fresh, run)), jnp.zeros_like(done), table
        run, finished, table = lax.while_loop(lambda so_far: ~so_far[1].any(), play, refilled)
        rows = as_rows(_results(job, run, plan.recording))
        table = table.at[jnp.where(finished, row, capacity), : rows.shape[1]].set(rows, mode="drop")
        return run, number, finished, queued + count(done).sum(), table

    def work_remains(carry: tuple) -> Array:
        _, number, done, queued, _ = carry
        return (queued < length) | (~done & (number < length)).any()

    lanes = jnp.zeros(plan.lanes, jnp.int32)
    idle = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), jax.eval_shape(Queue.begin, queue, lanes)[1])
    blank = (jnp.zeros if logged else lax.empty)((capacity, plan.result_width), jnp.int32)
    return lax.while_loop(work_remains, refill_and_play, (idle, lanes, lanes == 0, jnp.int32(0), blank))[-1]


def _results(job: Job, run: Run, recording: Recording) -> Results:
    weights = job.learner.weights(run.agent, job.learner.policy(job.maze))
    finite = jnp.isfinite(weights).reshape(-1, weights.shape[-1]).all(0)
    counts = Counts(*job.learner.score(run), finite, run.tally.steps, run.tally.episodes)
    return Results(counts, weights if recording.weights else None, None)


def _write_log(table: Array, row: Array, log: Episode, episodes_before: Array, logged: int) -> Array:
    """The log is the table's last columns: the parts of an `Episode`, for one episode after another."""
    ended, parts = log.steps > 0, len(log)
    episode = episodes_before + jnp.cumsum(count(ended), axis=0) - 1
    places = jnp.stack(
        [jnp.where(ended & (episode < logged), row, len(table)), table.shape[1] - parts * (logged - episode)], -1
    )
    windows = lax.ScatterDimensionNumbers((2,), (0,), (0, 1))
    return lax.scatter(table, places, jnp.stack(log, -1), windows, mode="drop")
