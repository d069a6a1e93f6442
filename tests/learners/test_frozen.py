import jax
import jax.numpy as jnp
import numpy as np
import pytest

from lrl_jax.core.randomness import Purpose, task_key
from lrl_jax.learners import Reinforce, Trace
from lrl_jax.learners.frozen import survey, wander
from lrl_jax.mazes import RandomMazes

STEPS = 40


@pytest.mark.parametrize("learner", [Trace(), Reinforce()], ids=["trace", "reinforce"])
def test_a_survey_in_lanes_equals_each_agents_own_squared_gradients(learner):
    mazes, keys = RandomMazes(size=5).mazes(range(3)), task_key(np.arange(3), 0, Purpose.TRANSFER).T
    policy = learner.policy(mazes)
    weights = np.random.default_rng(0).normal(0, 0.3, (3, *policy.shape)).astype(np.float32)
    visits, fisher = jax.jit(jax.vmap(lambda *each: survey(policy, *each, STEPS)))(weights, mazes, keys)

    def log_chance(weights, state, action):
        return policy.log_probabilities(weights, policy.situation(state))[action]

    for lane in range(3):
        states, actions, *_ = wander(policy, weights[lane], mazes[lane], keys[lane], STEPS)
        gradients = jax.vmap(jax.grad(log_chance), (None, 0, 0))(jnp.asarray(weights[lane]), states, actions)
        np.testing.assert_array_equal(visits[lane].ravel(), np.bincount(states.cell, minlength=25))
        np.testing.assert_allclose(fisher[lane], (gradients**2).mean(0), atol=1e-6)


@pytest.mark.parametrize("learner", [Trace(), Reinforce()], ids=["trace", "reinforce"])
@pytest.mark.parametrize("only", [None, 7])
def test_the_imitation_gradient_is_that_of_the_cross_entropy(learner, only):
    policy, random = learner.policy(RandomMazes(size=4).maze()), np.random.default_rng(0)
    weights, other = jnp.asarray(random.normal(0, 0.5, (2, *policy.shape)), jnp.float32)
    target = jnp.exp(policy.log_table(other))

    def cross_entropy(weights):
        each = -jnp.where(target > 0, target * policy.log_table(weights), 0).sum(0)
        return each.mean() if only is None else each[only]

    ours = policy.imitation_gradient(policy.split(weights), target.T, None if only is None else jnp.int32(only))
    np.testing.assert_allclose(policy.join(ours), jax.grad(cross_entropy)(weights), atol=1e-6)
