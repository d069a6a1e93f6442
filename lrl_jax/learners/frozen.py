"""What one agent's weights do when nothing is learned: trajectories, visits and Fisher information."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Int32

from lrl_jax.core.lanes import keep_vectorised, lanes_under_vmap, materialise, row_numbers
from lrl_jax.core.randomness import Key, uniforms
from lrl_jax.learners.policies import Policy, Weights, sample, softmax_odds
from lrl_jax.mazes.maze import Maze, State, reset, step_and_reset


class Trajectory(NamedTuple):
    """Steps in order, over as many episodes as they hold."""

    states: State
    actions: Int32[Array, " steps"]
    arrivals: Int32[Array, " steps"]
    """The cell that each step led to."""
    ended: Bool[Array, " steps"]


@functools.partial(jax.jit, static_argnames=("policy", "steps"))
def wander(policy: Policy, weights: Weights, maze: Maze, key: Key, steps: int) -> Trajectory:
    """`steps` steps of the policy, starting anew whenever an episode ends."""

    def one_step(state: State, clock: Array) -> tuple[State, Trajectory]:
        clock = keep_vectorised(jnp.full(key.shape[1:], clock))
        for_action, for_slip = map(materialise, uniforms(key, clock))
        logits = materialise(policy.logits(weights, policy.situation(state)))
        action = materialise(sample(softmax_odds(logits), for_action)[0])
        following, moved = step_and_reset(maze, state, action, for_slip, uniforms(key, clock + 1, 1)[0])
        return following, Trajectory(state, action, moved.state.cell, moved.ended)

    return lax.scan(one_step, reset(maze, uniforms(key, 0, 1)[0]), jnp.arange(steps, dtype=jnp.int32))[1]


def visit_counts(maze: Maze, cells: Array) -> Int32[Array, "height width"]:
    return jnp.zeros(maze.cells.size, jnp.int32).at[cells].add(1).reshape(maze.shape)


def fisher_information(policy: Policy, weights: Weights, trajectory: Trajectory) -> Weights:
    """The diagonal: the mean square of ∂ ln π(a|s) ÷ ∂W along the trajectory."""

    def add(total: Array, taken: tuple[State, Array]) -> tuple[Array, None]:
        state, action = taken
        made = (row_numbers(policy.moves, action) == action).astype(jnp.float32)
        return total + policy.error_gradient(weights, policy.situation(state), made) ** 2, None

    return lax.scan(add, jnp.zeros_like(weights), trajectory[:2])[0] / len(trajectory.actions)


def survey(policy: Policy, weights: Weights, maze: Maze, key: Key, steps: int) -> tuple[Array, Weights]:
    """The visits and the Fisher information of `steps` steps."""

    @lanes_under_vmap
    def in_lanes(weights: Weights, maze: Maze, key: Key) -> tuple[Array, Weights]:
        # Lanes share one table of cells, in which each has a part of its own.
        cells = jnp.moveaxis(maze.cells, (0, 1), (-2, -1))
        first = jnp.arange(0, cells.size, size, dtype=jnp.int32).reshape(maze.area.shape)
        trajectory = wander(policy, weights, maze.replace(cells=cells, starts=maze.starts + first), key, steps)
        return trajectory.states.cell - first, fisher_information(policy, weights, trajectory)

    size = maze.cells.size
    visited, fisher = in_lanes(weights, maze, key)
    return visit_counts(maze, visited), fisher
