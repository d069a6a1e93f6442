"""Mazes as arrays, the families that make them, and files that hold them."""

from lrl_jax.mazes.family import Family
from lrl_jax.mazes.layout import Layout
from lrl_jax.mazes.maze import MOVES, Cell, Maze, Rewards, State, Transition, observe, reset, step, step_and_reset
from lrl_jax.mazes.moving_goal import MovingGoal
from lrl_jax.mazes.packing import stack
from lrl_jax.mazes.paths import distances_to_goal
from lrl_jax.mazes.random_mazes import RandomMazes

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (RandomMazes, MovingGoal)}

__all__ = [
    "FAMILIES",
    "MOVES",
    "Cell",
    "Family",
    "Layout",
    "Maze",
    "MovingGoal",
    "RandomMazes",
    "Rewards",
    "State",
    "Transition",
    "distances_to_goal",
    "observe",
    "reset",
    "stack",
    "step",
    "step_and_reset",
]
