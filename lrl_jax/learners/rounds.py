"""Rounds: a few steps under fixed weights, during which a lane whose episode ends waits for the rest.

When only an episode's last step is rewarded, the weights change only then. So one pass over the traces
and weights can serve several steps, and every step is still the one that a step-by-step learner takes.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from lrl_jax.core.lanes import choose, materialise, row_numbers
from lrl_jax.core.randomness import Key, uniforms
from lrl_jax.mazes.maze import Maze, State, Transition, endings, step

Act = Callable[[State, Array], Any]
"""From a state and a uniform number to a choice, which has the fields `action` and `taken`."""

SPARSE_ROUND = 4
"""Steps in a round when only the last step of an episode is rewarded."""


def walk(
    maze: Maze, state: State, act: Act, key: Key, clock: Array, allowance: Array, length: int
) -> tuple[list[Any], Transition]:
    """Up to `length` steps and at most `allowance`: each step's choice, and the last transition taken.

    `clock` is the run's step count.
    """
    drawn, choices = _draws(maze, key, clock, length), []
    live, reward = allowance > 0, jnp.zeros(clock.shape, jnp.float32)
    for number in range(length):
        state, choice, moved = _attempt(maze, state, act, live, *jax.tree.map(operator.itemgetter(number), drawn))
        choices.append(choice)
        reward = jnp.where(live, moved.reward, reward)
        live = materialise(live & ~moved.ended & (allowance > number + 1))
    return choices, Transition(state, reward, *endings(maze, state))


def long_walk(
    maze: Maze, state: State, act: Act, key: Key, clock: Array, live: Array, length: int
) -> tuple[Any, Array, State, Array]:
    """`walk` as a loop: the choices and rewards along a first axis, the last state, and whether it ends an episode."""

    def one_step(carry: tuple[State, Array], draws: tuple) -> tuple[tuple, tuple]:
        state, live = carry
        state, choice, moved = _attempt(maze, state, act, live, *draws)
        return (state, live & ~moved.ended), (choice, jnp.where(live, moved.reward, np.float32(0)))

    (state, going), (choices, rewards) = lax.scan(one_step, (state, live), _draws(maze, key, clock, length))
    return choices, rewards, state, live & ~going


def fading(discount: Any, taken: Sequence[Array]) -> tuple[Array, list[Array]]:
    """What remains, after a round, of the trace from before it and of each step's own addition to it."""
    remaining, shares = jnp.asarray(np.float32(1)), list[Array]()
    for live in reversed(taken):
        shares.insert(0, jnp.where(live, remaining, np.float32(0)))
        remaining = jnp.where(live, remaining * discount, remaining)
    return materialise((remaining, shares))


def _draws(maze: Maze, key: Key, clock: Array, length: int) -> tuple[Array, Array | None]:
    for_action, for_slip = uniforms(key, clock + row_numbers(length, clock))
    return materialise(for_action), None if maze.slip is None else materialise(for_slip)


def _attempt(
    maze: Maze, state: State, act: Act, live: Array, for_action: Array, for_slip: Array | None
) -> tuple[State, Any, Transition]:
    """One step, which only the `live` lanes take."""
    choice = act(state, for_action)._replace(taken=live)
    moved = step(maze, state, choice.action, for_slip)
    return choose(live, moved.state, state), choice, moved
