"""Rounds: a few steps under fixed weights, during which a lane whose episode ends waits for the rest.

When only an episode's last step is rewarded, the weights change only then. So one pass over the traces
and weights can serve several steps, and every step is still the one that a step-by-step learner takes.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from lrl_jax.core.lanes import choose, materialise, row_numbers
from lrl_jax.core.randomness import Key, uniforms
from lrl_jax.mazes.maze import Maze, State, Transition, endings, step

SPARSE_ROUND = 4
"""Steps in a round when only the last step of an episode is rewarded."""


def walk(
    maze: Maze, state: State, act: Callable[[State, Array], Any], key: Key, clock: Array, allowance: Array, length: int
) -> tuple[list[Any], Transition]:
    """Up to `length` steps and at most `allowance`: each step's choice, and the last transition taken.

    `act(state, uniform)` gives a choice with the fields `action` and `taken`. `clock` is the run's step count.
    """
    drawn = uniforms(key, clock + row_numbers(length, clock))
    for_action, for_slip = materialise(drawn[0]), None if maze.slip is None else materialise(drawn[1])
    choices, live, reward = [], allowance > 0, jnp.zeros(clock.shape, jnp.float32)
    for number in range(length):
        choice = act(state, for_action[number])
        choices.append(choice._replace(taken=live))
        moved = step(maze, state, choice.action, None if for_slip is None else for_slip[number])
        state, reward = choose(live, (moved.state, moved.reward), (state, reward))
        live = materialise(live & ~moved.ended & (allowance > number + 1))
    return choices, Transition(state, reward, *endings(maze, state))


def fading(discount: Any, taken: Sequence[Array]) -> tuple[Array, list[Array]]:
    """What remains, after a round, of the trace from before it and of each step's own addition to it."""
    remaining, shares = jnp.asarray(np.float32(1)), list[Array]()
    for live in reversed(taken):
        shares.insert(0, jnp.where(live, remaining, np.float32(0)))
        remaining = jnp.where(live, remaining * discount, remaining)
    return materialise((remaining, shares))
