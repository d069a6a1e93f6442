import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lrl_jax
from lrl_jax.engine import backends, xla
from lrl_jax.engine.queue import Plan, Queue, Recording, work_through
from lrl_jax.engine.unroll import Table, entries, unrolled_round
from lrl_jax.experiment.learning import Request, runs_of
from lrl_jax.experiment.sources import target_tasks
from lrl_jax.learners import Prior, Trace
from lrl_jax.mazes import RandomMazes

LANES = 128
ROWS = np.random.default_rng(0).normal(0, 0.3, (LANES, 9, 8)).astype(np.float32)
READINGS = {
    "default": (Trace(), RandomMazes(size=4), Prior()),
    "every prior part": (Trace(), RandomMazes(size=4), Prior(ROWS, 1 + ROWS**2, ROWS, ROWS**2, np.full(LANES, 3, "f"))),
    "every other reading": (
        Trace(base_reward=0.01, inputs="binary", blocked_moves="wasted", reset_trace=True),
        RandomMazes(size=4, moves=4, step_reward=-0.01, collision_reward=-0.1, slip=0.1, step_limit=9, pit_density=0.1),
        Prior(),
    ),
}


def runs_for(reading):
    learner, family, prior = READINGS[reading]
    return runs_of([Request(learner, target_tasks(family, np.arange(LANES), [0]), prior)])


@pytest.mark.parametrize("reading", READINGS)
def test_the_unrolled_round_equals_the_plain_one(reading):
    job, run = jax.jit(Queue.begin)(backends.sample_queue(runs_for(reading)), np.arange(LANES))
    run, _ = jax.jit(xla.advance, static_argnums=(2, 3))(job, run, 10, False)
    play = unrolled_round(job, run, lambda value: jnp.broadcast_to(value, LANES))
    parts, lanes = jax.tree.map(
        lambda leaf: entries(leaf.shape[:-1], leaf.__getitem__), (job._replace(maze=job.maze.replace(cells=None)), run)
    )
    parts = parts._replace(maze=parts.maze.replace(cells=Table(job.maze.cells.ravel().__getitem__)))

    unrolled, plain = play(parts, lanes), job.learner.play(job.maze, job.key, run)

    assert (plain[1].steps > 0).any()
    for ours, reference in zip(jax.tree.leaves(unrolled), jax.tree.leaves(plain), strict=True):
        np.testing.assert_allclose(np.reshape(list(ours.flat), reference.shape), reference, rtol=1e-5, atol=1e-6)


@pytest.mark.skipif(jax.__version_info__ < (0, 11), reason="the kernel needs JAX 0.11")
@pytest.mark.parametrize(
    ("reading", "episodes"), [("default", 0), ("every prior part", 50), ("every other reading", 0)]
)
def test_the_kernel_lowers_for_cuda(reading, episodes, monkeypatch):
    from lrl_jax.engine import kernel

    plan = Plan(kernel.advance, 256, 64, Recording(episodes=episodes), 7 + 3 * episodes)
    queue = backends.sample_queue(runs_for(reading))
    # The learner is traced as on a GPU, without the CPU's tuning. Another matmul precision keeps the two traces apart.
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    with jax.default_matmul_precision("highest"):
        traced = jax.jit(work_through, static_argnums=0).trace(plan, queue)
    assert "mosaic_gpu" in traced.lower(lowering_platforms=("cuda",)).as_text()


def faithful(job, run, rounds, logged):
    return xla.advance(job, run, rounds, logged)


def forgetful(job, run, rounds, logged):
    played, log = xla.advance(job, run, rounds, logged)
    return played._replace(agent=run.agent), log


def broken(job, run, rounds, logged):
    raise NotImplementedError("no such instruction")


@pytest.mark.parametrize(
    ("kernel", "chosen", "objection"),
    [(faithful, "kernel", None), (forgetful, "xla", "agrees with XLA on only"), (broken, "xla", "no such instruction")],
)
def test_a_kernel_is_chosen_only_if_it_passes_the_check(monkeypatch, maze_spec, kernel, chosen, objection):
    monkeypatch.setattr(backends, "_on_gpu", lambda: True)
    monkeypatch.setattr(backends, "_kernel", lambda: kernel)
    monkeypatch.setattr(backends, "_objections", {})

    assert lrl_jax.run(maze_spec()).backend == chosen
    assert lrl_jax.run(maze_spec(backend="xla")).backend == "xla"
    if objection:
        with pytest.raises(lrl_jax.InputError, match=objection):
            lrl_jax.run(maze_spec(backend="kernel"))


@pytest.mark.skipif(jax.default_backend() != "gpu", reason="needs a GPU")
@pytest.mark.parametrize("reading", READINGS)
def test_the_kernel_agrees_with_xla_on_a_gpu(reading):
    from lrl_jax.engine import kernel

    assert backends.agreeing_share(kernel.advance, runs_for(reading), logged=True) >= 0.97
