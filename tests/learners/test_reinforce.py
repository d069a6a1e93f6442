import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import lrl_jax
from lrl_jax.core.randomness import Purpose, task_key, uniforms
from lrl_jax.learners import Board, Prior, Reinforce
from lrl_jax.mazes import MOVES, MovingGoal, reset
from lrl_jax.transfer import Method, NoTransfer

EPISODES, LIMIT = 25, 12


def textbook(weights, seed, learner, family, prior):
    """REINFORCE as the paper states it: roll out, differentiate the loss, and take a step of `optax.adam`."""
    maze, key = family.maze(seed), task_key(seed, 0, Purpose.RUN)[:, None]
    chances, starts = uniforms(key, np.arange(EPISODES * LIMIT))[0], uniforms(key, np.arange(EPISODES), 1)[0]

    def log_policy(w):
        hidden = jnp.tanh(w[:360].reshape(36, 10) + w[360:370])
        return jax.nn.log_softmax(hidden @ w[370:410].reshape(10, 4) + w[410:])

    @jax.jit
    @jax.grad
    def gradient(w, credit, visits, bonus):
        logs = log_policy(w)
        entropy = -(jnp.exp(logs) * logs).sum(1)
        anchoring = 0 if prior.anchor is None else (prior.stiffness * (w - prior.anchor) ** 2).sum() / 2
        return anchoring - ((credit * logs).sum() + bonus * visits @ entropy) / visits.sum()

    adam, clock, baseline = optax.adam(learner.learning_rate), 0, prior.baseline or 0.0
    moments = adam.init(weights)
    for episode in range(EPISODES):
        here, policy, path = divmod(maze.starts[int(starts[episode] * 35)], 8), np.exp(log_policy(weights)), []
        while len(path) < LIMIT and here != (4, 4) and 1 <= min(here) <= max(here) <= 6:
            position = 6 * (here[0] - 1) + here[1] - 1
            action = np.searchsorted(np.cumsum(policy[position]), chances[clock], side="right")
            here, clock = tuple(np.add(here, MOVES[action])), clock + 1
            path.append(
                (position, action, int(here == (4, 4)) - int(min(here) == 0 or max(here) == 7) + family.step_reward)
            )
        credit, visits, returns = np.zeros((36, 4)), np.zeros(36), [0.0]
        for position, action, reward in reversed(path):
            returns.append(reward + learner.discount * returns[-1])
            credit[position, action] += returns[-1] - baseline
            visits[position] += 1
        bonus, rate = learner.entropy_bonus, 1 if prior.rate is None else prior.rate
        if prior.cooling:
            heat = max(1 - episode / prior.cooling, 0)
            bonus, rate = bonus + heat**2 * (0.02 + 0.3 * max(baseline, 0)), rate * (1 + heat) / 2
        baseline += 0.05 * (np.mean(returns[1:]) - baseline) * (learner.baseline or prior.baseline is not None)
        change, moments = adam.update(gradient(weights, credit, visits, bonus), moments)
        weights = weights + rate * change
    return clock, weights


class Anchored(Method):
    def absorb(self, memory, outcome):
        return memory

    def prior(self, memory):
        return Prior(rate=jnp.linspace(0, 2, 414), anchor=jnp.zeros(414), stiffness=0.01)


class Cooling(Anchored):
    def prior(self, memory):
        return Prior(baseline=0.2, cooling=18.0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("extras", "step_reward", "method"),
    [
        ({}, 0.0, NoTransfer()),
        ({"baseline": True, "entropy_bonus": 0.05}, 0.0, Anchored()),
        ({"baseline": True}, -0.01, NoTransfer()),
        ({"entropy_bonus": 0.01}, 0.0, Cooling()),
        ({"discount": 0.0}, 0.0, NoTransfer()),
    ],
)
@pytest.mark.parametrize("backend", ["kernel", "xla"])
def test_the_engine_follows_the_textbook_given_the_same_random_numbers(extras, step_reward, method, backend):
    learner = Reinforce(max_episodes=EPISODES, source_length=1, stop_when_learned=False, **extras)
    family = MovingGoal(step_limit=LIMIT, step_reward=step_reward)
    result = lrl_jax.run(
        lrl_jax.Spec(
            seeds=2, tasks=family, learner=learner, transfer=method, record=["weights", "prior"], backend=backend
        )
    )
    for seed in range(2):
        run = result.sel(seed=seed)
        steps, weights = textbook(run.prior_weights.values, seed, learner, family, method.prior(None))
        assert run.total_steps == steps
        np.testing.assert_allclose(run.weights, weights, atol=2e-4)


@pytest.mark.slow
def test_a_softened_choice_has_the_gradient_of_the_softened_policy():
    learner, maze = Reinforce(), MovingGoal().maze()
    policy, state = learner.policy(maze), reset(maze, jnp.float32(0.3))._replace(steps=jnp.int32(7))
    layers = policy.split(policy.fresh(task_key(0, 0, Purpose.WEIGHTS)))
    choice = learner.act(learner.start(Prior(layers, softening=2.0), Board.of(maze)), state, jnp.float32(0.6))
    slope = jax.grad(lambda logits: jax.nn.log_softmax(logits / 2)[choice.action])
    np.testing.assert_allclose(choice.error, slope(policy.forward(layers, choice.position)), atol=1e-6)


@pytest.mark.slow
def test_a_priors_baseline_acts_as_the_learners_own(room_spec):
    class Expecting(Anchored):
        expected: float = 0.0

        def prior(self, memory):
            return Prior(baseline=self.expected)

    own = lrl_jax.run(room_spec(record=["weights"], learner={"baseline": True}))
    given = lrl_jax.run(room_spec(record=["weights"], transfer={"method": Expecting, "expected": [0.0, 0.5]}))
    np.testing.assert_array_equal(given.weights[0], own.weights)
    assert (given.weights[1] != own.weights).any()


@pytest.mark.slow
def test_a_prior_may_expect_a_loss_and_be_cold_from_the_start(room_spec):
    class Cold(Anchored):
        def prior(self, memory):
            return Prior(baseline=-0.5, cooling=0.0)

    lrl_jax.check_method(Cold(), Reinforce(max_episodes=30, source_length=10), MovingGoal())
    assert not lrl_jax.run(room_spec(transfer={"method": Cold})).non_finite.any()


def test_fresh_networks_have_the_stated_weights_and_biases():
    policy = Reinforce().policy(MovingGoal().maze())
    layers = jax.vmap(lambda key: policy.split(policy.fresh(key)), 1)(task_key(np.arange(500), 0, Purpose.WEIGHTS))
    for weights in (layers.embedding, layers.readout):
        np.testing.assert_allclose([weights.mean(), weights.std()], [0, 0.3], atol=0.01)
    assert np.allclose(layers.hidden_bias, 0.1) and np.allclose(layers.output_bias, 0.1)


def test_a_run_has_learned_at_the_first_window_with_enough_successes(room_spec):
    result = lrl_jax.run(
        room_spec(record=["curves"], learner={"max_episodes": 240, "stop_when_learned": [False, True]})
    )
    whole, stopped = result.isel(stop_when_learned=0), result.isel(stop_when_learned=1)
    enough = (whole.performance > 0).rolling(episode=20).sum() >= 18
    expected = enough.idxmax("episode").where(enough.any("episode"), 240)

    assert 0 < whole.censored.sum() < 8
    np.testing.assert_array_equal(whole.censored, ~enough.any("episode"))
    np.testing.assert_array_equal(whole.episodes, expected)
    np.testing.assert_array_equal(whole.steps, whole.episode_steps.where(whole.episode <= expected).sum("episode"))
    np.testing.assert_array_equal(stopped.total_steps, whole.steps)
    assert (whole.total_episodes == 240).all()


def test_a_large_room_and_another_hidden_size_learn(room_spec):
    result = lrl_jax.run(
        room_spec(tasks={"size": 11}, learner={"hidden": 6, "learning_rate": 0.04, "max_episodes": 2000})
    )
    assert result.censored.sum() <= 1
