"""Figures that others have published for their own mazes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lrl_jax
from lrl_jax.mazes import Cell, MazeFiles, State, step

DYNA = """
    .......#G
    ..#....#.
    S.#....#.
    ..#......
    .....#...
    .........
"""
LAKE = "SFFF\nFHFH\nFFFH\nHFFG"


def outcomes(maze, uniforms):
    """The next cell and the reward, by cell, move and random number. A cell that ends an episode is never left."""

    def one(cell, move, uniform):
        moved = step(maze, State(cell, jnp.ravel(maze.cells)[cell], jnp.int32(0), jnp.int32(0)), move, uniform)
        return moved.state.cell, moved.reward

    grid = np.meshgrid(np.arange(maze.area, dtype=np.int32), np.arange(maze.moves), uniforms, indexing="ij")
    cells, rewards = (np.reshape(part, grid[0].shape) for part in jax.jit(jax.vmap(one))(*map(np.ravel, grid)))
    acts = (maze.kinds.ravel() == Cell.FREE)[:, None, None]
    return np.where(acts, cells, grid[0]), np.asarray(rewards, np.float64) * acts


def test_frozenlake_has_its_optimal_value_and_its_best_rate_of_success(write):
    maze = MazeFiles(targets=write("lake.txt", LAKE), sideways_slip=2 / 3, pit_reward=0).maze()
    cells, rewards = outcomes(maze, np.float32([1, 3, 5]) / 6)

    def best_value(discount, steps):
        values = np.zeros(16)
        for _ in range(steps):
            values = (rewards + discount * values[cells]).mean(2).max(1)
        return values[0]

    assert best_value(0.99, 2000) == pytest.approx(0.542026, abs=5e-7)
    assert best_value(1, 100) == pytest.approx(0.744, abs=5e-4)


def test_a_random_walk_through_the_dyna_maze_has_its_expected_length(write):
    maze = MazeFiles(targets=write("dyna.txt", DYNA), moves=4).maze()
    onward = np.eye(54)[outcomes(maze, np.float32([0]))[0]].mean((1, 2))
    acts = maze.kinds.ravel() == Cell.FREE
    lengths = np.linalg.solve(np.eye(54) - onward * acts[:, None], acts)
    assert lengths[maze.starts[0]] == pytest.approx(868.7, abs=0.05)


def test_q_learning_in_the_dyna_maze_follows_sutton_and_barto_s_curve_without_planning(write):
    learner = {"kind": "q_learning", "discount": 0.95, "learning_rate": 0.1, "exploration": 0.1, "budget": 1000}
    tasks = {"family": "files", "targets": write("dyna.txt", DYNA), "moves": 4}
    spec = {"seeds": 4000, "record": ["curves"], "tasks": tasks, "learner": learner, "transfer": {"method": "none"}}
    steps = lrl_jax.run(spec)["episode_steps"].values.astype(float)
    assert steps[:, 0].mean() == pytest.approx(868.7, abs=3 * steps[:, 0].std() / 4000**0.5)
    assert steps[:, 49].mean() == pytest.approx(18, abs=0.5)


@pytest.mark.slow
def test_a_warm_started_network_loses_its_plasticity_over_200_goals():
    """An outside measurement left 38% of the first 25 tasks unlearned and 80% of the last, and the norm doubled."""
    life = lrl_jax.run(
        {
            "seeds": 24,
            "tasks": {"family": "moving_goal", "goal": "random"},
            "learner": {"kind": "reinforce", "max_episodes": 400},
            "transfer": {"method": "warm_start"},
            "lifetime": {"length": 200},
            "record": ["plasticity"],
        }
    )
    first, last = (life.isel(task=tasks).mean() for tasks in (slice(25), slice(-25, None)))
    np.testing.assert_allclose([first.censored, last.censored], [0.38, 0.8], atol=0.1)
    assert last.weight_norm / first.weight_norm == pytest.approx(2, abs=0.3)
