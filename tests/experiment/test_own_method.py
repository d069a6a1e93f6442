import jax.numpy as jnp
import numpy as np
import pytest

import lrl_jax
from lrl_jax import InputError, Method, Prior
from lrl_jax.learners import QLearning, Reinforce, Trace
from lrl_jax.mazes import MovingGoal
from lrl_jax.transfer import METHODS


class Scaled(Method):
    scale: float = 1.0

    def absorb(self, memory, outcome):
        return outcome.weights

    def prior(self, memory):
        return Prior(self.scale * memory)


def test_a_users_method_runs_and_its_settings_are_axes(maze_spec):
    result = lrl_jax.run(maze_spec(transfer={"method": ["none", "warm_start", Scaled], "scale": [0, 1]}))
    own = result.steps.sel({"method": "scaled"})
    np.testing.assert_array_equal(own, result.steps[:2, 0])


def test_a_store_notices_that_the_methods_code_has_changed(maze_spec, tmp_path):
    class Edited(Scaled):
        name = "scaled"

        def prior(self, memory):
            return Prior(-memory)

    lrl_jax.run(maze_spec(transfer={"method": Scaled()}), tmp_path)
    with pytest.raises(InputError, match="contents was"):
        lrl_jax.run(maze_spec(transfer={"method": Edited()}), tmp_path)


def test_visits_and_fisher_information_come_on_request(maze_spec):
    class Curious(Scaled):
        needs = ("visits", "fisher")

        def absorb(self, memory, outcome):
            return outcome.fisher.at[0, 0].set(outcome.visits.sum())

    weights = lrl_jax.run(maze_spec(record=["prior"], transfer={"method": Curious})).prior_weights.values.reshape(
        8, 9, 8
    )
    assert (weights[:, 0, 0] == 256).all()
    # Inputs are ±1, so every input has the same information: the variance of choosing that move.
    np.testing.assert_allclose(weights[:, 1], weights[:, 8], rtol=1e-5)
    assert 0.5 < weights[:, 8].sum(1).mean() < 7 / 8


@pytest.mark.parametrize("name", METHODS)
def test_every_built_in_method_conforms(name):
    settings = {"max_q_init": [QLearning()], "quick_chain": [Reinforce(source_length=20), MovingGoal()]}
    assert lrl_jax.check_method(METHODS[name](), *settings.get(name, [Trace()])) is None


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"absorb": lambda self, memory, outcome: jnp.append(memory, 1)}, "keep the memory's shapes"),
        ({"absorb": lambda self, memory, outcome: memory if outcome.learned else -memory}, "under jit"),
        ({"absorb": lambda self, memory, outcome: memory + np.random.default_rng().normal()}, "must be pure"),
        ({"prior": lambda self, memory: memory}, "must return a Prior"),
        ({"prior": lambda self, memory: Prior(memory / 0)}, "must be finite"),
        ({"prior": lambda self, memory: Prior(memory.T)}, "broadcast"),
        ({"prior": lambda self, memory: Prior(anchor=memory)}, "go together"),
    ],
)
def test_the_conformance_check_names_the_broken_rule(parts, message):
    with pytest.raises(InputError, match=message):
        lrl_jax.check_method(type("Broken", (Scaled,), parts))
