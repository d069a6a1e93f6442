"""What an outside agent is shown."""

import typing
from typing import Literal

import jax.numpy as jnp
from jax import Array

from lrl_jax.core.errors import InputError, suggest
from lrl_jax.mazes.maze import State, observe

Observation = Literal["surroundings", "cell", "one_hot"]
"""The 9 inputs of `observe`; the flat index of the agent's cell; or that index as a one-hot vector."""


def check_observation(kind: str) -> None:
    if kind not in (kinds := typing.get_args(Observation)):
        raise InputError(f"observation = {kind!r} is unknown. {suggest(kind, kinds)}")


def observe_as(kind: Observation, state: State, cells: int) -> Array:
    if kind == "surroundings":
        return observe(state)
    return state.cell if kind == "cell" else (jnp.arange(cells) == state.cell).astype(jnp.float32)
