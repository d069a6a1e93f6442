"""Steps a second of our maze beside gymnax's FourRooms and jumanji's Maze.

Each steps under `vmap` inside one compiled loop, with automatic resets and the same random actions, and adds up
its observations and rewards so that none is optimised away. The rivals take turns, and a ratio is the median over
the rounds. It needs `pip install gymnax jumanji`.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any, Final, NamedTuple

import gymnax
import jax
import jax.numpy as jnp
import jumanji
from jax import Array
from jumanji.wrappers import AutoResetWrapper

from lrl_jax.mazes import Rooms, observe, reset, step_and_reset

MOVES: Final = 4


class Environment(NamedTuple):
    reset: Callable[[Array], Any]
    """key -> state"""
    step: Callable[[Array, Any, Array], tuple[Any, Any]]
    """key, state, action -> state, (observation, reward)"""


def ours() -> Environment:
    """Four rooms on 13×13 cells with a limit of 500 steps, as gymnax's are."""
    maze = Rooms(size=13, room_size=6, extra_doors=1.0, moves=MOVES, step_limit=500).maze()

    def step(key: Array, state: Any, action: Array) -> tuple[Any, Any]:
        state, transition = step_and_reset(maze, state, action)
        return state, (observe(state), transition.reward)

    return Environment(lambda key: reset(maze), step)


def gymnax_four_rooms() -> Environment:
    """Without its slips, which ours is not asked for either."""
    env, params = gymnax.make("FourRooms-misc")
    params = params.replace(fail_prob=0.0)

    def step(key: Array, state: Any, action: Array) -> tuple[Any, Any]:
        observation, state, reward, *_ = env.step(key, state, action, params)
        return state, (observation, reward)

    return Environment(lambda key: env.reset(key, params)[1], step)


def jumanji_maze() -> Environment:
    """With its fixed 5×5 maze, since its default would generate a maze on every step of a batch."""
    module = jumanji.environments.routing.maze
    env = AutoResetWrapper(jumanji.environments.Maze(generator=module.generator.ToyGenerator()))

    def step(key: Array, state: Any, action: Array) -> tuple[Any, Any]:
        state, timestep = env.step(state, action)
        return state, (timestep.observation, timestep.reward)

    return Environment(lambda key: env.reset(key)[0], step)


def stopwatch(env: Environment, batch: int, steps: int) -> Callable[[], float]:
    """Compiles a rollout. Each call of the result runs it and gives its steps a second."""

    def step_all(states: Any, key: Array, actions: Array) -> tuple[Any, Any]:
        return jax.vmap(env.step)(jax.random.split(key, batch), states, actions.astype(jnp.int32))

    def advance(carry: tuple[Any, Any], given: tuple[Array, Array]) -> tuple[tuple[Any, Any], None]:
        states, outputs = step_all(carry[0], *given)
        # Added lane by lane: a sum over the batch would time XLA's reduction, not the environment.
        return (states, jax.tree.map(jnp.add, carry[1], outputs)), None

    key = jax.random.key(0)
    keys, actions = jax.random.split(key, steps), jax.random.randint(key, (steps, batch), 0, MOVES, jnp.int8)
    begun = jax.jit(step_all)(jax.vmap(env.reset)(jax.random.split(key, batch)), key, actions[0])
    arguments = begun, (keys, actions)
    rollout = jax.jit(lambda carry, given: jax.lax.scan(advance, carry, given))
    jax.block_until_ready(rollout(*arguments))

    def measure() -> float:
        began = time.perf_counter()
        jax.block_until_ready(rollout(*arguments))
        return batch * steps / (time.perf_counter() - began)

    return measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, nargs="+", default=[1024, 65536])
    parser.add_argument("--steps", type=int, default=2**23, help="steps in one timing, over the whole batch")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    environments = {"lrl_jax": ours(), "gymnax": gymnax_four_rooms(), "jumanji": jumanji_maze()}
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}; millions of steps a second")
    print(f"{'batch':>8}", *(f"{name:>10}" for name in environments), "  ours ÷ the faster rival")
    for batch in options.batches:
        watches = [stopwatch(env, batch, max(1, options.steps // batch)) for env in environments.values()]
        rounds = [[measure() for measure in watches] for _ in range(options.rounds)]
        rates = (f"{statistics.median(column) / 1e6:10.1f}" for column in zip(*rounds, strict=True))
        print(f"{batch:8,}", *rates, f"  {statistics.median(mine / max(rivals) for mine, *rivals in rounds):.1f}×")


if __name__ == "__main__":
    main()
