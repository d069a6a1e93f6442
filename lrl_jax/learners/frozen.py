"""What one agent's weights do when nothing is learned: trajectories, visits and Fisher information."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float32, Int32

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
        for_action, for_slip = uniforms(key, clock)
        action = sample(softmax_odds(policy.logits(weights, policy.situation(state))), for_action)[0]
        following, moved = step_and_reset(maze, state, action, for_slip, uniforms(key, clock + 1, 1)[0])
        return following, Trajectory(state, action, moved.state.cell, moved.ended)

    return lax.scan(one_step, reset(maze, uniforms(key, 0, 1)[0]), jnp.arange(steps, dtype=jnp.int32))[1]


def visit_counts(maze: Maze, trajectory: Trajectory) -> Int32[Array, "height width"]:
    return jnp.zeros(maze.cells.size, jnp.int32).at[trajectory.states.cell].add(1).reshape(maze.shape)


def fisher_information(policy: Policy, weights: Weights, trajectory: Trajectory) -> Float32[Array, "*weights"]:
    """The diagonal: the mean square of ∂ ln π(a|s) ÷ ∂W along the trajectory."""

    def log_chance(weights: Weights, state: State, action: Array) -> Array:
        return policy.log_probabilities(weights, policy.situation(state))[action]

    def add(total: Array, taken: tuple[State, Array]) -> tuple[Array, None]:
        return total + jax.grad(log_chance)(weights, *taken) ** 2, None

    return lax.scan(add, jnp.zeros_like(weights), trajectory[:2])[0] / len(trajectory.actions)
