import math

import numpy as np
import pytest
import xarray as xr

import lrl_jax
from lrl_jax import InputError
from lrl_jax.experiment import sources
from lrl_jax.learners import Trace
from lrl_jax.mazes import RandomMazes
from lrl_jax.sweep import running
from lrl_jax.transfer import BothBiases, NoTransfer

TOML = """seeds = 4
[tasks]
family = "random_mazes"
[learner]
kind = "trace"
[transfer]
method = ["none", "both_biases"]
epsilon = [1, 4]
"""


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seeds": 0}, "seeds should hold from 1"),
        ({"seeds": [1, -1]}, "seeds should be whole numbers from 0"),
        ({"seeds": [2, 2]}, "seeds lists 2 more than once"),
        ({"seeds": 2.5}, "seeds = 2.5"),
        ({"seeds": 10**30}, "seeds should hold from 1"),
        ({"seed": 3}, "Unknown key 'seed'.*Did you mean 'seeds'"),
        ({"learner": {"gamma": 0.5}}, "Did you mean 'discount'"),
        ({"learner": {"learning_rat": 1}}, "'learning_rat' in .learner.. Did you mean 'learning_rate'"),
        ({"learner": {"epsilon": 1}}, "It belongs in .transfer."),
        ({"learner": {"hidden": 4}}, "with kind reinforce"),
        ({"transfer": {"repeats": 4}}, "It belongs in the top level"),
        ({"learner": {"discount": [0.9, 1]}}, "discount = 1 stops the trace learner.*1 − discount"),
        ({"learner": {"learning_rate": math.nan}}, "learning_rate = nan.*finite"),
        ({"learner": {"learning_rate": 1e39}}, "learning_rate.*too large"),
        ({"learner": {"learning_rate": "0.1"}}, "learning_rate = '0.1'.*number"),
        ({"learner": {"goals": True}}, "goals = True"),
        ({"learner": {"learning_rate": []}}, "learning_rate is an empty list"),
        ({"learner": {"learning_rate": [1, 1.0]}}, "learning_rate lists 1.0 more than once"),
        ({"learner": {"learning_rate": {"log": [0, 1], "count": 3}}}, "learning_rate.*positive ends"),
        ({"learner": {"budget": 10**9}}, "lower budget"),
        ({"transfer": {"epsilon": -1}}, "epsilon = -1.*greater than 0"),
        ({"transfer": {"method": "both_bias"}}, "Did you mean 'both_biases'"),
        ({"transfer": {"method": ["none", "none"]}}, "method lists 'none' more than once"),
        ({"transfer": {"method": "vpc", "chain_ratio": 1.5}}, "chain_ratio = 1.5"),
        ({"transfer": {"method": "max_q_values"}}, "does not go with kind 'trace'"),
        ({"transfer": {"method": "vpc"}, "learner": {"kind": "q_learning"}}, "a chain mixes probabilities"),
        (
            {"transfer": {"method": "sharpened_bias"}, "learner": {"kind": "q_learning"}},
            "prior's softening means nothing",
        ),
        (
            {"transfer": {"method": "warm_start"}, "learner": {"kind": "reinforce"}, "tasks": {"size": 9}},
            "source_size must equal",
        ),
        ({"transfer": {"method": "meta_prior"}, "tasks": {"sources": 0}}, "needs source tasks"),
        ({"tasks": {"size": 5000}}, "size = 5000.*1024"),
        ({"tasks": {"density": 0.95}}, "no room for a path"),
        ({"tasks": {"targets": [1, 2]}}, "targets cannot be an axis"),
        ({"tasks": {"sources": 3}, "lifetime": {}}, "sources has no place in a lifetime"),
        ({"record": ["curve"]}, "record.*'curves'"),
        ({"record": ["retention"]}, "needs a .lifetime."),
        ({"seeds": 10**7, "record": ["curves", "weights", "prior"]}, "GiB, and the limit is 8"),
        ({"learner": {"goals": range(1, 300), "budget": range(1, 300)}}, "89,401 points; the limit"),
    ],
)
def test_a_wrong_spec_is_refused_by_name_before_any_work(maze_spec, monkeypatch, changes, message):
    monkeypatch.setattr(running, "compute", pytest.fail)
    with pytest.raises(InputError, match=message):
        lrl_jax.run(maze_spec(**changes))


def test_a_file_from_windows_and_a_typed_spec_give_the_same_result(tmp_path):
    (tmp_path / "spec.toml").write_text(TOML, "utf-8-sig", newline="\r\n")
    typed = lrl_jax.Spec(
        seeds=4, tasks=RandomMazes(), learner=Trace(), transfer=[NoTransfer(), BothBiases()], axes={"epsilon": [1, 4]}
    )
    result = lrl_jax.run(tmp_path / "spec.toml")

    xr.testing.assert_identical(result, lrl_jax.run(typed))
    assert result.steps.dims == ("transfer", "epsilon", "seed")
    assert (result.steps[0, 0] == result.steps[0, 1]).all() and (result.steps[1, 0] != result.steps[1, 1]).any()


def test_ranges(maze_spec):
    learner = {
        "learning_rate": {"log": [0.01, 1], "count": 3},
        "goals": {"linear": [10, 30], "count": 3},
        "discount": np.array([0.5]),
    }
    grid = lrl_jax.read_spec(maze_spec(seeds={"start": 5, "stop": 8}, learner=learner)).grid
    assert grid.axes == {"learning_rate": [0.01, 0.1, 1], "goals": [10, 20, 30], "discount": [0.5]}
    assert grid.seeds.tolist() == [5, 6, 7]


def test_settings_that_change_shapes_can_be_axes(maze_spec):
    result = lrl_jax.run(
        maze_spec(record=["weights", "curves"], tasks={"moves": [4, 8], "density": 0.1}, learner={"goals": [2, 3]})
    )
    assert result.weights.count("weight").max(["seed", "goals"]).values.tolist() == [36, 72]
    assert result.performance.count("episode").max(["seed", "moves"]).values.tolist() == [2, 3]


def test_sources_are_learned_once_for_each_seed_and_learning_rate(maze_spec, monkeypatch):
    runs, learn = [], sources.play

    def counting(engine, requests):
        runs.extend(math.prod(request.tasks.shape) for request in requests)
        return learn(engine, requests)

    monkeypatch.setattr(sources, "play", counting)
    transfer = {"method": ["none", "initial_bias", "both_biases"], "epsilon": [1, 2, 3]}
    lrl_jax.run(
        maze_spec(learner={"learning_rate": [0.2, 0.3], "goals": [5, 6]}, tasks={"targets": 2}, transfer=transfer)
    )
    assert sum(runs) == 8 * 10 * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "dims"),
    [
        ("reference", ()),
        ("reinforce", ()),
        ("epsilon_alpha", ("learning_rate", "transfer", "epsilon")),
        ("chain_ratio", ("goal", "transfer", "divergence", "chain_ratio")),
    ],
)
def test_the_reference_specs_run(project, name, dims):
    path = project.parent / "shared" / "examples" / f"{name}.toml"
    if not path.exists():
        pytest.skip("the reference specs are not beside the project")
    assert lrl_jax.run(lrl_jax.read_spec(path).replace(seeds=2)).steps.dims == (*dims, "seed")


def test_sources_learned_from_the_prior_are_not_shared_between_priors(maze_spec):
    def steps(epsilon):
        transfer = {"method": "both_biases", "sources_from": "prior", "epsilon": epsilon}
        return lrl_jax.run(maze_spec(transfer=transfer)).steps

    np.testing.assert_array_equal(steps([1, 2]), [steps(1), steps(2)])
