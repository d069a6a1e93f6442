"""Learners that update as they go and are scored by the steps they take to reach a number of goals."""

from typing import Any, Self

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool

from lrl_jax.core.lanes import choose, count
from lrl_jax.core.randomness import Key
from lrl_jax.core.settings import setting
from lrl_jax.learners.protocol import Episode, Learner, Run, Score, next_start
from lrl_jax.learners.rounds import walk
from lrl_jax.mazes.maze import Maze, State, Transition


class OnlineLearner(Learner):
    goals: int = setting(50, "A run has learned at this many goals.", traced=True, ge=1, le=10**6)
    source_length: int = setting(20, "Goals in a source task.", traced=True, ge=1, le=10**6)
    budget: int = setting(250, "Steps for each cell of the maze, after which a run is censored.", traced=True, ge=1)

    def act(self, agent: Any, state: State, uniform: Array) -> Any:
        raise NotImplementedError

    def update(self, agent: Any, transition: Transition, *choices: Any) -> Any:
        raise NotImplementedError

    def round_length(self, maze: Maze) -> int:
        return 1

    def play(self, maze: Maze, key: Key, run: Run) -> tuple[Run, Episode]:
        agent, state, tally = run
        allowance = (self.budget * maze.area - tally.steps) * count(tally.goals < self.goals)

        def act(here: State, uniform: Array) -> Any:
            return self.act(agent, here, uniform)

        choices, last = walk(maze, state, act, key, tally.steps, allowance, self.round_length(maze))
        episode = Episode.ending(last.state, last.ended)
        tally = tally.after(last.state.steps - state.steps, episode)
        state = choose(last.ended, next_start(maze, key, tally), last.state)
        return Run(self.update(agent, last, *choices), state, tally), episode

    def unfinished(self, maze: Maze, run: Run) -> Bool[Array, "*lanes"]:
        return (run.tally.goals < self.goals) & (run.tally.steps < self.budget * maze.area)

    def score(self, run: Run) -> Score:
        steps, episodes, goals, par = run.tally
        missing = jnp.maximum(self.goals - goals, 0)
        return Score(missing == 0, steps, episodes, jnp.maximum(steps - par - missing * run.state.shortest, 0))

    @property
    def length(self) -> int:
        return self.goals

    def lasting(self, length: int | None) -> Self:
        return self.replace(goals=length or self.source_length)

    def most_steps(self, area: int, step_limit: int) -> int:
        return self.budget * area
