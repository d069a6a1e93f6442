"""The XLA back end: complete on every device."""

from typing import Any, NamedTuple

from jax import lax

from lrl_jax.core.lanes import keep_vectorised
from lrl_jax.core.randomness import Key
from lrl_jax.learners.protocol import Episode, Learner, Run
from lrl_jax.mazes.maze import Maze


class Job(NamedTuple):
    """What stays fixed during a run. Lane axes trail, and all lanes index the one table `maze.cells`."""

    learner: Learner
    maze: Maze
    key: Key


def advance(job: Job, run: Run, rounds: int, logged: bool) -> tuple[Run, Episode | None]:
    """Play `rounds` rounds on every lane; if `logged`, also give the episode that each round ended."""

    def one_round(run: Run, _: Any) -> tuple[Run, Episode | None]:
        run = run._replace(tally=run.tally._replace(steps=keep_vectorised(run.tally.steps)))
        run, episode = job.learner.play(job.maze, job.key, run)
        return run, episode if logged else None

    return lax.scan(one_round, run, length=rounds)
