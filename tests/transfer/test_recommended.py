import jax.numpy as jnp
import numpy as np
import pytest

import lrl_jax
from lrl_jax.learners import Board, QLearning
from lrl_jax.transfer import Homing, Outcome, SharpenedBias, WaryReptile


def outcome(final, initial, *, learned=True, steps=100, policy=None, **endings):
    arrays = jnp.float32(final), jnp.float32(initial), jnp.bool(learned), jnp.int32(steps)
    return Outcome(*arrays, jnp.zeros(2, jnp.uint32), policy, **endings)


def prior_after(method, *outcomes):
    memory = method.init(outcomes[0].initial_weights)
    for each in outcomes:
        memory = method.absorb(memory, each)
    return method.prior(memory)


def test_a_task_that_turns_the_weights_round_replaces_the_mean():
    usual = [outcome([3, 0], [0, 0])] * 9
    from_scratch, from_the_prior = (
        prior_after(SharpenedBias(), *usual, outcome([0, 5], at)) for at in ([0, 0], [4, 0])
    )
    np.testing.assert_allclose(from_scratch.weights, [3.6, 0.4], rtol=1e-6)
    np.testing.assert_allclose(from_the_prior.weights, [0, 4], atol=1e-6)


def test_a_source_that_was_never_learned_is_left_out():
    prior = prior_after(SharpenedBias(), outcome([0, 5], [0, 0], learned=False), outcome([3, 0], [0, 0]))
    np.testing.assert_allclose(prior.weights, [4, 0])


@pytest.mark.parametrize(("failures", "expected"), [(1, (4, 20, 5)), (3, (1, 0.5, 100))])
def test_frequent_failures_make_the_prior_gentle(failures, expected):
    prior = prior_after(SharpenedBias(), outcome([3, 0], [0, 0], failures=failures))
    np.testing.assert_allclose((prior.weights[0], prior.rate, prior.softening), expected)


def test_homing_leans_toward_where_the_best_move_led():
    policy, blank = QLearning().policy(Board((3, 4), 4)), np.zeros((12, 4))
    learned = blank.copy()
    learned[10, 1] = 2  # east from row 2, column 2
    fruitless = outcome(blank, blank, policy=policy)
    values = prior_after(Homing(hope=0.5, lean=0.5), outcome(learned, blank, policy=policy), fruitless).weights
    assert values[10, 1] == values[7, 2] == values.max() == 1
    assert values[0, 1] == pytest.approx(1 - 0.5 * np.hypot(2, 2) / 5)
    assert not prior_after(Homing(), fruitless).weights.any()


@pytest.mark.parametrize(("last", "expected"), [({"steps": 200}, 5.5), ({"steps": 201}, 1), ({"learned": False}, 1)])
def test_a_task_that_goes_badly_sends_reptile_back(last, expected):
    assert prior_after(WaryReptile(meta_rate=0.5), outcome([5], [1]), outcome([8], [3], **last)).weights == expected


@pytest.mark.parametrize(("goals", "expected"), [((0, 0), 2), ((5, 9), 2), ((8, 12), 3.92), ((40, 60), 4)])
def test_reptile_is_bolder_where_goals_come_often(goals, expected):
    prior = prior_after(WaryReptile(speed=2), *(outcome([5], [1], goals=count) for count in goals))
    assert prior.rate == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["trace", "q_learning"])
@pytest.mark.parametrize(
    "task",
    [
        {"tasks": {"family": "moving_goal"}},
        {"tasks": {"family": "switching_goal", "period": 10}, "lifetime": {"length": 40}},
    ],
    ids=["moving", "switching"],
)
def test_it_is_no_worse_than_scratch_at_its_best_rate_where_the_goal_moves(kind, task):
    def mean_steps(method, **learner):
        spec = {"seeds": 24 if "lifetime" in task else 600, "learner": {"kind": kind, **learner}} | task
        steps = lrl_jax.run(spec | {"transfer": {"method": method}}).steps
        return steps.mean(set(steps.dims) & {"seed", "task"}).min()

    assert mean_steps("recommended") <= 1.05 * mean_steps(
        "none", learning_rate=[0.06, 0.25, 1.0, 2.0][: 3 + (kind == "trace")]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "outside_means"),
    [("random_mazes", (610, 1371)), ("perfect_mazes", (1032, 5272)), ("rooms", (765, 2523))],
)
def test_with_footprints_no_maze_traps_it(family, outside_means):
    """The means are those of an independent program in C."""
    spec = {"seeds": 1000, "tasks": {"family": family, "size": [8, 16]}, "learner": {"kind": "trace", "footprints": 8}}
    result = lrl_jax.run(spec | {"transfer": {"method": "recommended"}})
    assert (result.censored.mean("seed") <= 0.001).all()
    assert (result.steps.mean("seed") <= 1.15 * np.array(outside_means)).all()
