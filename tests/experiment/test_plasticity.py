import runpy

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import xarray as xr
from scipy.special import softmax
from scipy.stats import entropy

import lrl_jax
from lrl_jax import InputError, Learner, analysis
from lrl_jax.analysis.report.plasticity import CAPTIONS
from lrl_jax.conformance.points import stamped_learner
from lrl_jax.core.schema import PLASTICITY, Meaning
from lrl_jax.learners import Trace
from lrl_jax.learners.readings import readings
from lrl_jax.mazes import Cell, Layout
from lrl_jax.transfer import WarmStart

LIFE = {
    "seeds": 3,
    "backend": "kernel",
    "record": ["plasticity", "weights"],
    "tasks": {"family": "random_mazes", "size": 5, "moves": 4},
    "learner": {"kind": ["reinforce", "trace"], "learning_rate": 0.2, "max_episodes": 40, "goals": 5},
    "transfer": {"method": "warm_start"},
    "lifetime": {"length": 3},
}


class Given(Learner):
    """Its weights are the outputs of its layers in each cell, and it learns nothing."""

    def init(self, board, key):
        return {"first": jax.random.normal(key, (board.cells, 5)), "last": jnp.ones((board.cells, 3))}

    def logits(self, weights, state):
        return weights["first"][state.cell, :4]

    def features(self, weights, state):
        return weights["first"][state.cell], weights["last"][state.cell]

    def start(self, prior, board):
        return prior

    def act(self, agent, state, key):
        return (jax.random.categorical(key, self.logits(agent.weights, state)),)

    def update(self, agent, transition, choice):
        return agent


@pytest.fixture(scope="module")
def life():
    return lrl_jax.run(LIFE)


def in_numpy(weights, logits, *layers):
    """From the logits and each layer's outputs in the cells that count."""
    found = {"entropy": entropy(softmax(logits, 1), axis=1).mean(), "weight_norm": np.linalg.norm(weights)}
    if layers:
        means = [abs(layer).mean(0) for layer in layers]
        found["dormant_share"] = np.concatenate([each / each.mean() <= 0.025 for each in means]).mean()
        found["saturated_share"] = np.concatenate([each >= 0.9 for each in means]).mean()
        found["effective_rank"] = np.exp(entropy(np.linalg.svd(layers[-1], compute_uv=False)))
    return found


def cells_that_count(maze):
    return np.flatnonzero((maze.kinds == Cell.FREE) & (maze.cells & 15 != 15))


@pytest.mark.slow
def test_a_networks_readings_are_numpys(life):
    life = life.sel(kind="reinforce")
    for seed, task in np.ndindex(3, 3):
        agent = lrl_jax.trained_agent(life, seed=seed, task=task)
        parts = jax.tree.map(np.float64, agent.parts)
        hidden = np.tanh(parts["embedding"][cells_that_count(agent.maze)] + parts["hidden_bias"])
        expected = in_numpy(agent.weights, hidden @ parts["readout"] + parts["output_bias"], hidden)
        assert {name: life[name].item(seed, task) for name in PLASTICITY} == pytest.approx(expected, rel=1e-4, abs=1e-6)
    assert len(np.unique(life.saturated_share)) > 2


def test_a_learner_with_no_hidden_layer_has_the_first_two(life):
    agent = lrl_jax.trained_agent(life, kind="trace", seed=1, task=2)
    views = np.ravel(agent.maze.cells)[cells_that_count(agent.maze), None]
    inputs, blocked = 2.0 * (views >> np.arange(8, 17) & 1) - 1, views >> np.arange(4) & 1
    expected = in_numpy(agent.weights, np.where(blocked, -np.inf, inputs @ agent.weights))
    found = life.sel(kind="trace", seed=1, task=2)
    assert {name: found[name].item() for name in expected} == pytest.approx(expected, rel=1e-5)
    assert life[list(PLASTICITY[2:])].sel(kind="trace").to_dataarray().isnull().all()


def test_a_worked_example_counts_only_cells_where_an_agent_can_act():
    # The goal, a pit, a wall and a cell that is walled in hold outputs that would change every reading.
    maze = Layout(np.uint8([[0, 0, 2, 3, 1, 0]]), ((0, 0),)).to_maze(4)
    policy, read = Given().policy(maze), jax.jit(readings)

    def of(first, last):
        layers = {"first": jnp.float32(first + [[9] * 5] * 4), "last": jnp.float32(last + [[9] * 3] * 4)}
        return jax.tree.map(float, read(policy, policy.join(layers), maze))

    # The first layer's mean activity is 0.404, so 0.01 is dormant and 0.012 is not. The last is not bounded.
    found = of([[1, 0.996, 0.01, 0.012, 0], [-1, -1, -0.01, 0.012, 0]], [[3, 0, 0], [0, 1, 0]])
    assert (found["dormant_share"], found["saturated_share"]) == (3 / 8, 2 / 8)
    assert found["effective_rank"] == pytest.approx(0.75**-0.75 * 0.25**-0.25)

    silent = of([[0] * 5] * 2, [[0] * 3] * 2)
    assert list(map(silent.get, PLASTICITY)) == pytest.approx([np.log(4), 9 * 32**0.5, 1, 0, 0])
    assert np.isnan(list(of([[0] * 5] * 2, [[np.inf] * 3] * 2).values())).all()


@pytest.mark.slow
def test_a_users_network_is_read_for_each_target_and_repeat(maze_spec):
    tasks, learner = {"size": 4, "moves": 4, "targets": 2}, {"kind": Given, "goals": 1}
    result = lrl_jax.run(maze_spec(seeds=2, tasks=tasks, learner=learner, repeats=2, record=LIFE["record"]))
    assert result.entropy.dims == ("seed", "target", "repeat")
    agent = lrl_jax.trained_agent(result, Given, seed=1, target=1, repeat=1)
    first, last = (np.float64(part)[cells_that_count(agent.maze)] for part in agent.parts.values())
    found, expected = result.sel(seed=1, target=1, repeat=1), in_numpy(agent.weights, first[:, :4], first, last)
    for name in ("entropy", "weight_norm", "effective_rank"):
        assert found[name] == pytest.approx(expected[name], rel=1e-4)


def test_reading_changes_no_run_and_brings_no_weights(life):
    xr.testing.assert_equal(lrl_jax.run(LIFE | {"record": ["weights"]}), life.drop_vars(PLASTICITY))
    xr.testing.assert_equal(lrl_jax.run(LIFE | {"record": ["plasticity"]}), life.drop_vars("weights"))


@pytest.mark.slow
def test_a_longer_life_takes_no_more_launches(project):
    count = runpy.run_path(str(project / "scripts" / "count_launches.py"))["count"]
    sections = LIFE | {"record": ["plasticity"], "learner": LIFE["learner"] | {"kind": "reinforce"}}
    del sections["learner"]["goals"]
    short, long = (count(3, sections | {"lifetime": {"length": length}}) for length in (3, 60))
    assert short.launches == long.launches <= 50


@pytest.mark.filterwarnings("ignore:The finish lines differ")
def test_they_have_a_schema_and_are_in_the_report(life, tmp_path, section):
    assert [Meaning.declared_by(life[name]).better for name in PLASTICITY] == [None, None, "lower", "lower", "higher"]
    pictures = section(analysis.sweep_report(life, tmp_path / "report.html").read_text("utf-8"), "pictures")
    for name in PLASTICITY:
        varies = bool(life[name].min() < life[name].max())
        assert (CAPTIONS[name] in pictures, f"Not drawn: {name}" in pictures) == (varies, not varies)
    with pytest.raises(InputError, match=r'Add record = \["plasticity"\]'):
        analysis.summarise(life[["steps"]], "entropy")


def test_a_users_own_name_is_refused_only_where_it_would_hide_a_reading(maze_spec):
    class Curious(Trace):
        entropy: float = 0.0

    class Telling(WarmStart):
        def read(self, before, after, outcome, notes):
            return notes, {"entropy": outcome.weights.sum()}

    learner = {"kind": Curious, "entropy": [0, 1]}
    assert len(lrl_jax.read_spec(maze_spec(learner=learner)).points) == 2
    with pytest.raises(InputError, match="entropy cannot be an axis"):
        lrl_jax.read_spec(maze_spec(learner=learner, record=["plasticity"]))
    with pytest.raises(InputError, match="both give a reading 'entropy'"):
        lrl_jax.run(maze_spec(transfer={"method": Telling}, record=["plasticity", "transfer"]))


@pytest.mark.parametrize("layers", [jnp.zeros(3), (jnp.zeros((2, 3)),), None])
def test_features_of_the_wrong_form_are_refused(maze_spec, layers):
    broken = type("Broken", (Given,), {"features": lambda self, weights, state: layers})
    with pytest.raises(InputError, match="features must give a tuple of vectors"):
        lrl_jax.run(maze_spec(tasks={"moves": 4}, learner={"kind": broken}))


def test_an_edit_to_the_features_is_an_edit_to_the_learner():
    board, gain = lrl_jax.learners.Board((3, 3), 4), [1.0]
    scaled = type("Scaled", (Given,), {"features": lambda self, weights, state: (gain[0] * weights["last"][0],)})
    before = stamped_learner(scaled(), board).code_stamp
    gain[0] = 2.0
    assert stamped_learner(scaled(), board).code_stamp != before
