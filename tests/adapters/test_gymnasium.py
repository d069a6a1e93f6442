import numpy as np
import pytest

gymnasium = pytest.importorskip("gymnasium")

from gymnasium.utils.env_checker import check_env  # noqa: E402

from lrl_jax.adapters.gymnasium import MazeEnv, MazeVectorEnv, lifetime  # noqa: E402
from lrl_jax.core.errors import InputError  # noqa: E402
from lrl_jax.mazes import MovingGoal, RandomMazes, colours, observe, parse_layout, reset, step_and_reset  # noqa: E402

EAST = 1
CORRIDOR = parse_layout("S.G").to_maze()


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("observation", ["surroundings", "cell", "one_hot"])
@pytest.mark.parametrize("name", ["RandomMazes", "MovingGoal", "Rooms"])
def test_check_env_passes(name, observation):
    check_env(
        gymnasium.make(f"lrl_jax/{name}-v0", observation=observation, slip=0.2, render_mode="rgb_array").unwrapped
    )


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_file_is_an_environment(tmp_path):
    (tmp_path / "a.txt").write_text("S.\n#G")
    check_env(gymnasium.make("lrl_jax/Maze-v0", maze=tmp_path / "a.txt").unwrapped)
    assert gymnasium.make_vec("lrl_jax/Maze-v0", 3, maze=tmp_path / "a.txt").reset()[0].shape == (3, 9)


def test_it_steps_as_the_maze_does():
    maze = RandomMazes(pit_density=0.1, step_limit=12, step_reward=-0.5, collision_reward=-0.25).maze(2)
    env, state, endings = MazeEnv(maze), reset(maze), set()
    env.reset()
    for action in np.random.default_rng(0).integers(8, size=400):
        state, expected = step_and_reset(maze, state, action)
        seen, *outcome, info = env.step(action)
        assert outcome == [expected.reward, expected.terminated, expected.truncated]
        assert (seen.tolist(), info["cell"]) == (observe(expected.state).tolist(), expected.state.cell)
        endings.add(tuple(outcome[1:]))
        if expected.ended:
            env.reset()
    assert endings == {(False, False), (True, False), (False, True)}


@pytest.mark.parametrize(("limit", "terminated"), [(1, False), (2, True)])
def test_the_vector_environment_flags_each_end_and_resets_on_the_next_step(limit, terminated):
    envs = MazeVectorEnv(CORRIDOR, 2, "cell", max_episode_steps=limit)
    envs.reset()
    for _ in range(2):
        last = [envs.step([EAST, 0]) for _ in range(limit)][-1]
        assert np.array(last[:4]).tolist() == [[limit, 0], [terminated, 0], [terminated, 0], [not terminated, 1]]
        assert not np.any(envs.step([EAST, EAST])[:4])


def test_the_vector_environment_equals_gymnasium_s_own():
    settings = {"pit_density": 0.1, "step_limit": 9, "step_reward": -0.5, "observation": "one_hot"}
    ours = gymnasium.make_vec("lrl_jax/RandomMazes-v0", 3, maze_seed=[0, 1, 2], **settings)
    makers = [lambda s=seed: gymnasium.make("lrl_jax/RandomMazes-v0", maze_seed=s, **settings) for seed in range(3)]
    theirs = gymnasium.vector.SyncVectorEnv(makers)
    assert isinstance(ours, MazeVectorEnv)
    np.testing.assert_equal(ours.reset(seed=0), theirs.reset(seed=0))
    for actions in np.random.default_rng(0).integers(8, size=(200, 3)):
        np.testing.assert_equal(ours.step(actions), theirs.step(actions))


@pytest.mark.parametrize("count", [None, 4])
def test_seeds_pass_through(count):
    maze = MovingGoal(size=30, slip=0.5).maze()

    def route(seed):
        env = MazeVectorEnv(maze, count, "cell") if count else MazeEnv(maze, "cell")
        action = [EAST] * count if count else EAST
        return np.array([env.reset(seed=seed)[0], *(env.step(action)[0] for _ in range(5))]).tolist()

    assert route(1) == route(1) != route(2)


def test_slips_are_as_frequent_as_asked():
    envs = MazeVectorEnv(parse_layout("...\n.S.\n..G").to_maze(4).replace(slip=0.4), 20_000, "cell")
    envs.reset(seed=0)
    shares = np.bincount(envs.step(np.full(20_000, EAST))[0], minlength=9) / 20_000
    np.testing.assert_allclose(shares, [0, 0.1, 0, 0.1, 0, 0.7, 0, 0.1, 0], atol=0.015)


def test_a_frame_shows_the_agent_where_it_is():
    env = MazeEnv(CORRIDOR, render_mode="rgb_array")
    env.reset()
    env.step(EAST)
    frame = env.render()
    centres = frame[len(frame) // 2, len(frame) // 2 :: len(frame)]
    assert list(map(tuple, centres)) == [colours.START, colours.AGENT, colours.GOAL]


def test_a_lifetime_meets_the_family_s_own_mazes():
    family = RandomMazes()
    met = [env.maze.cells for env in lifetime(family, seed=4, tasks=3)]
    assert np.array_equal(met, family.mazes(4, range(3)).cells)


def test_mistakes_are_named():
    mistakes = {
        "Did you mean 'density'": lambda: gymnasium.make("lrl_jax/RandomMazes-v0", densty=0.1),
        "Did you mean 'one_hot'": lambda: MazeEnv(CORRIDOR, "onehot"),
        "moves 0 to 7": lambda: MazeEnv(CORRIDOR).step(-1),
        "2 moves": lambda: MazeVectorEnv(CORRIDOR, 2).step([0, 8]),
        "num_envs = 2": lambda: MazeVectorEnv(RandomMazes().mazes(range(3)), 2),
    }
    for cause, mistake in mistakes.items():
        with pytest.raises(InputError, match=cause):
            mistake()


def test_another_library_s_q_learning_finds_the_shortest_route():
    agents = pytest.importorskip("bettermdptools.algorithms.rl")
    env = gymnasium.make("lrl_jax/Rooms-v0", observation="cell", step_limit=200, step_reward=-0.01)
    policy = agents.RL(env).q_learning(n_episodes=500, seed=0)[2]
    cell, _ = env.reset()
    for _ in range(env.unwrapped.maze.shortest[0]):
        cell, _, terminated, *_ = env.step(policy[cell])
    assert terminated
