import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from lrl_jax.core.errors import InputError
from lrl_jax.mazes import (
    Cell,
    Layout,
    MovingGoal,
    Rewards,
    State,
    distances_to_goal,
    observe,
    parse_layout,
    reset,
    stack,
    step,
    step_and_reset,
)

NORTH, EAST, SOUTH, WEST = range(4)
RULES = [(4, True), (8, True), (8, False)]


def maze_of(text, *rules, **changes):
    return parse_layout(text).to_maze(*rules).replace(**changes)


def random_layout(seed, shape=(6, 9)):
    grid = np.random.default_rng(seed).choice(4, shape, p=[0.6, 0.25, 0.05, 0.1]).astype(np.uint8)
    grid[0, :2] = Cell.FREE, Cell.GOAL
    return Layout(grid, ((0, 0),))


def standing_on(maze, cell):
    return State(cell, jnp.asarray(maze.cells).ravel()[cell], jnp.int32(0), jnp.int32(0))


@pytest.mark.parametrize(("limit", "steps", "ending"), [(1, 1, (False, True)), (2, 2, (True, False))])
def test_the_last_allowed_step_truncates_unless_it_ends_the_task(limit, steps, ending):
    maze = maze_of("S.G", step_limit=limit)
    state = reset(maze)
    for number in range(1, steps + 1):
        state, transition = step_and_reset(maze, state, EAST)
        assert transition.ended == (number == steps)
    assert (transition.terminated, transition.truncated) == ending
    assert transition.reward == ending[0]
    assert (state.cell, state.steps, transition.state.cell) == (0, 0, steps)


def test_auto_reset_keeps_the_last_observation_and_flags_every_end():
    maze = maze_of("S.G")
    states, transitions = jax.lax.scan(functools.partial(step_and_reset, maze), reset(maze), jnp.full(6, EAST))
    assert transitions.terminated.tolist() == [False, True] * 3
    assert observe(transitions.state)[:4, -1].tolist() == [1, 1, 1, -1]
    assert observe(states)[:4].tolist() == [1, -1, 1, 1]


@pytest.mark.parametrize(("moves", "cutting"), RULES)
def test_every_cell_and_move_agrees_with_plain_python(reference, moves, cutting):
    layouts = [random_layout(seed, (5 + seed % 3, 9 - seed % 4)) for seed in range(8)]
    rewards = Rewards(2.0, -3.0, -0.25, -0.5)
    mazes = stack([layout.to_maze(moves, cutting).replace(rewards=rewards) for layout in layouts])
    height, width = mazes.shape

    def one(maze, cell, action):
        state = standing_on(maze, cell)
        return observe(state), step(maze, state, action)

    everything = jax.jit(jax.vmap(jax.vmap(jax.vmap(one, (None, None, 0)), (None, 0, None)), (0, None, None)))
    seen, after = jax.device_get(everything(mazes, jnp.arange(height * width), jnp.arange(moves)))
    for number, layout in enumerate(layouts):
        plain = reference(layout.grid, moves, cutting)
        for row, column in np.argwhere(layout.grid == Cell.FREE).tolist():
            for action in range(moves):
                entry, end = (number, row * width + column, action), plain.move(row, column, action)
                kind, collided = plain.kind(*end), end == (row, column)
                assert seen[entry].tolist() == plain.sees(row, column)
                assert divmod(after.state.cell[entry], width) == end
                assert after.terminated[entry] == (kind != Cell.FREE)
                assert after.reward[entry] == {Cell.GOAL: 2, Cell.PIT: -3}.get(kind, 0) - 0.25 - 0.5 * collided


@pytest.mark.parametrize("action", [-1, 4, 7, 8, 40])
def test_a_move_that_the_maze_lacks_stays_in_place(action):
    maze = maze_of("...\n.S.\n..G", 4)
    assert step(maze, reset(maze), action).state.cell == 4


def test_no_move_crosses_a_thin_wall_or_passes_its_end():
    maze = maze_of("o---o---o\n| S | G |\no   o   o\n|       |\no---o---o", 8, True)
    assert [int(step(maze, reset(maze), action).state.cell) for action in range(8)] == [0, 0, 2, 0, 0, 0, 0, 0]
    assert observe(reset(maze))[EAST] == 1
    assert maze.shortest == [3]


def test_a_slip_is_uniform_over_the_moves():
    maze = maze_of("...\n.S.\n..G", 4, slip=np.float32(0.5))
    uniforms = (jnp.arange(800) + 0.5) / 800
    cells = jax.vmap(lambda uniform: step(maze, reset(maze), NORTH, uniform).state.cell)(uniforms)
    assert np.bincount(cells, minlength=9).tolist() == [0, 500, 0, 100, 0, 100, 0, 100, 0]
    with pytest.raises(InputError, match="slippery"):
        step(maze, reset(maze), NORTH)


def test_padding_keeps_the_starts_the_area_and_the_shortest_paths():
    several = parse_layout("..\n..\n.G").replace(starts=((0, 1), (2, 0), (1, 1))).to_maze(4)
    batch = stack([maze_of("....\n.SG.", 4), several])
    assert (batch.shape, batch.area.tolist()) == ((3, 4), [8, 6])
    uniforms = jnp.array([0, 0.5, 1 - 2**-24])
    states = jax.vmap(jax.vmap(reset, (None, 0)), (0, None))(batch, uniforms)
    assert states.cell.tolist() == [[5, 5, 5], [1, 8, 5]]
    assert states.shortest.tolist() == [[1, 1, 1], [2, 1, 1]]


@pytest.mark.parametrize(("moves", "cutting"), RULES)
def test_distances_agree_with_a_plain_search(reference, moves, cutting):
    for seed in range(10):
        layout = random_layout(seed)
        found, plain = distances_to_goal(layout.to_maze(moves, cutting).cells), reference(layout.grid, moves, cutting)
        for row, column in np.argwhere(layout.grid == Cell.FREE).tolist():
            assert found[row, column] == (plain.shortest((row, column)) or math.inf)


@pytest.mark.parametrize(("moves", "cutting"), RULES[1:])
def test_a_layout_comes_back_from_its_maze(moves, cutting):
    layout = random_layout(0).replace(moves=moves, corner_cutting=cutting)
    assert Layout.from_maze(layout.to_maze()) == layout


def test_moving_goal_starts_on_any_inner_cell_but_the_goal():
    maze = MovingGoal(goal="2-5").maze()
    states = jax.vmap(functools.partial(reset, maze))((jnp.arange(35) + 0.5) / 35)
    starts = [divmod(cell, 8) for cell in states.cell.tolist()]
    assert set(starts) == {(row, column) for row in range(1, 7) for column in range(1, 7)} - {(2, 5)}
    assert states.shortest.tolist() == [abs(row - 2) + abs(column - 5) for row, column in starts]
    with pytest.raises(InputError, match="several starts"):
        reset(maze)


def test_moving_goal_ends_on_the_ring():
    maze = MovingGoal().maze()
    transition = step(maze, standing_on(maze, jnp.int32(9)), NORTH)
    assert (transition.terminated, transition.reward) == (True, -1)


def test_moving_goal_sources_are_the_corners_and_random_goals_cover_the_room():
    def goals(mazes):
        return [tuple(goal) for goal in np.argwhere(mazes.kinds == Cell.GOAL)[:, 1:].tolist()]

    assert goals(MovingGoal().source_mazes(0, range(4))) == [(1, 1), (1, 6), (6, 6), (6, 1)]
    family = MovingGoal(goal="random")
    drawn = goals(family.mazes(3, range(500)))
    assert len(set(drawn)) == 36
    assert goals(family.mazes(3, 77)) == [drawn[77]]


@pytest.mark.parametrize("goal", ["0-3", "7-1", "middle", "1,1"])
def test_moving_goal_refuses_a_goal_outside_the_room(goal):
    with pytest.raises(InputError, match=goal):
        MovingGoal(goal=goal)
