"""Learners that are written as a user would, with public names only."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import xarray as xr

import lrl_jax
from lrl_jax import InputError, Learner, setting
from lrl_jax.core.randomness import Purpose, derive, task_key
from lrl_jax.mazes import MOVES, Cell, RandomMazes


class Peering(Learner):
    """A network that sees a window of any maze, starts at random, and reinforces whatever was rewarded."""

    prior_parts = ("weights", "rate", "anchor", "stiffness")
    output_parts = ("head/kernel", "head/bias")

    radius: int = setting(1, "Of the window.")

    def init(self, board, key):
        body = 0.3 * jax.random.normal(key, ((2 * self.radius + 1) ** 2, 3))
        return {"body": body, "head": {"kernel": jnp.zeros((3, board.moves)), "bias": jnp.zeros(board.moves)}}

    def observe(self, maze, state):
        walls = jnp.pad(maze.kinds == Cell.WALL, self.radius, constant_values=True)
        return jax.lax.dynamic_slice(walls, divmod(state.cell, maze.shape[1]), [2 * self.radius + 1] * 2).ravel()

    def logits(self, weights, window):
        return jnp.tanh(window @ weights["body"]) @ weights["head"]["kernel"] + weights["head"]["bias"]

    def start(self, prior, board):
        return prior

    def act(self, agent, window, key):
        return jax.random.categorical(key, self.logits(agent.weights, window)), window

    def update(self, agent, transition, choice):
        def objective(weights):
            gain = transition.reward * jax.nn.log_softmax(self.logits(weights, choice[1]))[choice[0]]
            if agent.anchor is None:
                return gain
            pulls = jax.tree.map(lambda w, a, s: (s * (w - a) ** 2).sum(), weights, agent.anchor, agent.stiffness)
            return gain - transition.ended * sum(jax.tree.leaves(pulls)) / 2

        change = jax.grad(objective)(agent.weights)
        change = change if agent.rate is None else jax.tree.map(jnp.multiply, agent.rate, change)
        return agent._replace(weights=jax.tree.map(lambda w, c: w + self.learning_rate * c, agent.weights, change))


def small(kind, method="none", **changes):
    spec = {
        "seeds": 4,
        "tasks": {"family": "random_mazes", "size": 4, "source_size": 4},
        "learner": {"kind": kind, "goals": 5},
        "transfer": {"method": method},
    }
    return spec | {key: spec.get(key, {}) | part if isinstance(part, dict) else part for key, part in changes.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sarsa", "actor_critic"])
def test_a_documented_learner_conforms_and_learns_on_the_kernel(documented, maze_spec, name):
    lrl_jax.check_learner(documented[name])
    result = lrl_jax.run(maze_spec(seeds=32, record=["curves"], backend="kernel", learner={"kind": [documented[name]]}))
    first, last = result.episode_steps.sel(kind=name).median("seed")[[0, -1]]
    assert result.backend == "kernel" and last < first / 2


@pytest.mark.slow
def test_sarsa_follows_sutton_and_barto_given_the_same_random_numbers(documented):
    learner, family, key = documented["sarsa"](goals=4), RandomMazes(size=3), task_key(1, 0, Purpose.RUN)
    walls, values = np.pad(family.maze(1).kinds == Cell.WALL, 1, constant_values=True), np.zeros((3, 3, 8))
    steps = 0

    def draw(cell, key):
        best = values[cell] == values[cell].max()
        return int(jax.random.categorical(key, np.log(np.float32(0.9 * best + 0.1 * best.mean()))))

    for _ in range(learner.goals):
        here, trace, move = (0, 0), np.zeros_like(values), draw((0, 0), derive(key, steps, 2))
        while here != (2, 2):
            there = here if walls[tuple(np.add(here, MOVES[move]) + 1)] else tuple(np.add(here, MOVES[move]))
            following = draw(there, jax.random.fold_in(derive(key, steps, 2), 1))
            error = (1 if there == (2, 2) else 0.95 * values[there][following]) - values[here][move]
            trace[here][move] = 1
            values, trace = values + 0.1 * error * trace, 0.95 * 0.8 * trace
            here, move, steps = there, following, steps + 1

    spec = lrl_jax.Spec(seeds=[1], tasks=family, learner=learner, transfer=lrl_jax.transfer.NoTransfer())
    result = lrl_jax.run(spec.replace(record=["weights"]))
    assert result.steps == steps
    np.testing.assert_allclose(result.weights[0], values.ravel(), atol=1e-6)


@pytest.mark.slow
def test_the_back_ends_agree_on_a_learner_with_grad_and_optax(documented):
    kernel, xla = (
        lrl_jax.run(small(documented["actor_critic"], record=["weights"], backend=backend))
        for backend in ("kernel", "xla")
    )
    np.testing.assert_array_equal(kernel.steps, xla.steps)
    np.testing.assert_allclose(kernel.weights, xla.weights, atol=1e-4)


@pytest.mark.slow
def test_the_benchmarks_own_loop_does_the_same_work(documented, benchmark_script, maze_spec):
    learner, keys = documented["sarsa"](), jax.random.split(jax.random.key(0), 64)
    plain = jax.vmap(benchmark_script["plain_run"], (None, 0, 0))(learner, RandomMazes().mazes(range(64)), keys)
    ours = lrl_jax.run(maze_spec(seeds=64, learner={"kind": learner})).steps
    assert plain.mean() == pytest.approx(ours.values.mean(), rel=0.15)


@pytest.mark.slow
def test_a_grid_over_how_it_learns_compiles_nothing_more(documented, compilations):
    lrl_jax.run(small(documented["sarsa"], "max_q_values", learner={"decay": [0.1, 0.2]}))
    compilations.clear()
    result = lrl_jax.run(small(documented["sarsa"], "max_q_values", learner={"decay": [0.0, 0.9]}))
    assert not compilations and (result.steps[0] != result.steps[1]).any()


@pytest.mark.slow
def test_a_network_that_looks_about_it_gets_every_method_whose_needs_it_meets():
    lrl_jax.check_learner(Peering)
    methods = {"method": ["none", "both_biases", "ewc", "vpc", "quick_chain"], "distil_steps": 20}
    tasks = {"sources": 2, "source_size": 3}
    result = lrl_jax.run(small(Peering, record=["prior", "transfer"], tasks=tasks, transfer=methods))

    assert result.backend == "kernel" and np.isfinite(result.prior_weights).all()
    assert len(np.unique(result.prior_weights.sum("weight"))) == 5 * 4
    assert np.isfinite(result.chain_residual.sel(transfer="vpc")).all()
    np.testing.assert_allclose(result.prior_rate.sel(transfer="quick_chain", seed=0), [10] * 27 + [2] * 32, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("sarsa", {"method": "both_biases"}, "rate means nothing to that learner"),
        ("sarsa", {"method": "vpc"}, "a table of action values"),
        ("sarsa", {"method": "warm_start", "tasks": {"source_size": 3}}, "source_size must equal size"),
        ("actor_critic", {"method": "max_q_values"}, "only action values"),
        ("actor_critic", {"method": "l2"}, "means nothing to that learner"),
        ("actor_critic", {"method": "recommended"}, "knows only tables"),
    ],
)
def test_a_method_whose_needs_it_does_not_meet_is_refused(documented, name, changes, message):
    with pytest.raises(InputError, match=message):
        lrl_jax.run(small(documented[name], **changes))


def test_a_prior_is_evolved_of_the_parts_that_it_honours():
    class Rateless(Peering):
        prior_parts = ("weights",)

    evolution = {"generations": 2, "population": 2}
    result = lrl_jax.run(small(Rateless, "meta_prior", record=["prior"], transfer=evolution))
    assert (result.prior_rate == 1).all() and (result.prior_weights.std("seed") == 0).all()


def test_a_replay_learns_nothing_though_the_learner_has_no_rate(documented):
    class Forgetful(documented["sarsa"]):
        def init(self, board, key):
            return jnp.zeros((board.cells, board.moves)).at[:, 1].set(1)  # east, which is the way to the goal

        def update(self, agent, transition, choice):
            return agent | {"weights": agent["weights"] - jnp.eye(8)[1] / 8, "planned": jnp.int32(1)}

    tasks = {"family": "files", "targets": lrl_jax.mazes.parse_layout("S..G")}
    spec = small(Forgetful, learner={"goals": 1, "exploration": 0.0}, lifetime={"length": 2}, record=["retention"])
    assert (lrl_jax.run(spec | {"tasks": tasks}).retention.sel(task=1) == 1).all()


@pytest.mark.slow
def test_its_stored_life_under_a_chain_goes_on(tmp_path):
    def life(length, out=None):
        spec = small(Peering, "vpc", transfer={"distil_steps": 5}, lifetime={"length": length}, record=["transfer"])
        return lrl_jax.run(spec | {"tasks": {"family": "random_mazes", "size": 4}}, out)

    life(2, tmp_path)
    xr.testing.assert_equal(life(3, tmp_path), life(3))


@pytest.mark.slow
def test_a_toml_spec_names_it_from_a_file_outside_the_checkout(elsewhere, own_import_path, project, tmp_path):
    page = (project / "docs" / "extending.md").read_text("utf-8")
    (tmp_path / "my.learner.py").write_text(page.split("```")[1].removeprefix("python"), "utf-8")
    tables = '[tasks]\nfamily = "rooms"\n[learner]\nkind = ["sarsa", "q_learning"]\n[transfer]\nmethod = "none"'
    (tmp_path / "spec.toml").write_text(f'seeds = 2\nrecord = ["weights"]\n{tables}')
    lrl_jax.run(lrl_jax.read_spec("spec.toml", "my.learner.py"), "out")
    agent = lrl_jax.trained_agent(lrl_jax.load("out"), "my.learner.py", seed=1, kind="sarsa")
    assert agent.maze.kinds.ravel()[agent.rollout()[-1]] == Cell.GOAL


@pytest.mark.slow
def test_its_agent_is_played_back_saved_and_loaded(tmp_path):
    result = lrl_jax.run(small(Peering, record=["weights"], learner={"radius": [1, 2]}))
    agent = lrl_jax.trained_agent(result, seed=2, radius=1)
    agent.save(tmp_path / "agent.json")
    loaded, parts = lrl_jax.Agent.load(tmp_path / "agent.json"), agent.parts

    window = np.pad(agent.maze.kinds == Cell.WALL, 1, constant_values=True)[:3, :3].ravel()
    logits = np.tanh(window @ parts["body"]) @ parts["head/kernel"] + parts["head/bias"]
    np.testing.assert_allclose(loaded.probabilities()[0, 0], jax.nn.softmax(logits), rtol=1e-5)
    np.testing.assert_array_equal(loaded.rollout(), agent.rollout())
    assert loaded.rollout()[-1] == 15


def test_playback_never_guesses_which_class_made_a_result():
    def define(scale):
        return type("Twice", (Peering,), {"logits": lambda self, *given: scale * Peering.logits(self, *given)})

    result = lrl_jax.run(small(first := define(1), record=["weights"]))
    define(2)
    with pytest.raises(InputError, match="more than one way"):
        lrl_jax.trained_agent(result, seed=0)
    assert type(lrl_jax.trained_agent(result, components=first, seed=0).learner) is first
    with pytest.raises(InputError, match="not those of this run"):
        wider = {"init": lambda self, board, key: Peering.init(self, board, key) | {"more": jnp.zeros(1)}}
        lrl_jax.trained_agent(result, components=type("Twice", (Peering,), wider), seed=0)


def test_a_subclass_that_takes_a_built_in_name_is_not_played_back_as_the_built_in():
    class QLearning(Peering):
        name = "q_learning"

    assert type(lrl_jax.trained_agent(lrl_jax.run(small(QLearning, record=["weights"])), seed=0).learner) is QLearning


NOTEBOOK = """
import jax, jax.numpy as jnp, optax
OPTIMISER = optax.sgd(0.5)

class Mine(Base):
    def update(self, agent, transition, choice):
        "Sums the rewrads."
        gain = OPTIMISER.update(-transition.reward, OPTIMISER.init(0.0))[0]
        return agent._replace(weights=jax.tree.map(lambda part: part + gain, agent.weights))
"""


@pytest.mark.slow
def test_it_is_known_by_what_it_computes(tmp_path, monkeypatch):
    names = {"__name__": "notebook", "Base": Peering}

    def run(cells, out=tmp_path):
        exec(cells, names)
        return lrl_jax.run(small(names["Mine"], record=["weights"]), out)

    stored = run(NOTEBOOK)
    xr.testing.assert_identical(run(NOTEBOOK.replace("rewrads", "rewards").replace("gain", "profit")), stored)
    assert run("OPTIMISER = optax.sgd(1.0)", out=None).weights[0, -1] == 2 * stored.weights[0, -1] == 5
    with pytest.raises(InputError, match="the code of 'mine' has changed"):
        run("")

    monkeypatch.setattr("lrl_jax.sweep.store.maker.release", lambda: "another release of JAX")
    with pytest.raises(InputError, match="the code of 'mine' has changed"):
        run("OPTIMISER = optax.sgd(0.501)")
    xr.testing.assert_identical(run(NOTEBOOK.replace("part + gain", "part + 3 * gain / 3")), stored)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"update": Learner.update}, r"must define update\(self"),
        ({"init": Learner.init}, "must define init"),
        ({"logits": Learner.logits}, "must define logits"),
        ({"init": lambda self, board, key: jnp.zeros(3, int)}, "float32 arrays"),
        ({"init": lambda self, board, key: jnp.float32(np.random.default_rng().random(3))}, "init must be pure"),
        ({"logits": lambda self, weights, window: jnp.zeros(3)}, "a float for each move"),
        ({"start": lambda self, prior, board: prior.weights}, "whose `weights` are like"),
        ({"start": lambda self, prior, board: prior._replace(rate=prior.rate["body"])}, "None unless the method"),
        ({"act": lambda self, agent, window, key: jnp.int32(0)}, "a tuple that begins"),
        ({"act": lambda self, agent, window, key: (1 if window[0] else 2, window)}, "fails in act.*under jit"),
        ({"update": lambda self, agent, transition, choice: agent._replace(softening=1.0)}, "keep the agent's shapes"),
        ({"prior_parts": ("weights", "speed")}, "`prior_parts` is a tuple"),
        ({"prior_parts": ("weights", "anchor")}, "go together"),
        ({"output_parts": ("tail",)}, "among body, head/bias, head/kernel"),
    ],
)
def test_a_run_and_the_conformance_check_name_the_broken_rule(parts, message):
    broken = type("Broken", (Peering,), parts)
    with pytest.raises(InputError, match=message):
        lrl_jax.check_learner(broken)
    with pytest.raises(InputError, match=message):
        lrl_jax.run(small(broken))


def adding(change):
    return lambda self, agent, *_: agent | {"weights": agent["weights"] + change(agent)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"update": adding(lambda agent: 0)}, "must change its weights"),
        ({"update": adding(lambda agent: jnp.inf)}, "must stay finite"),
        ({"start": lambda self, prior, board: {"weights": 0 * prior.weights, "rate": prior.rate}}, "keep the prior's"),
        ({"logits": lambda self, weights, state: weights - jnp.inf}, "finite for some move"),
        ({"act": lambda self, agent, state, key: (jax.random.randint(key, (), 0, 9),)}, "a move from 0 to 7"),
        ({"prior_parts": ("weights", "rate")}, "lists rate, so it must make a difference"),
        (
            {
                "prior_parts": ("weights", "rate"),
                "update": adding(lambda it: 1 if it["rate"] is None else 1 + it["rate"]),
            },
            "a prior's rate of 0",
        ),
    ],
)
def test_the_conformance_check_looks_at_values(parts, message):
    sound = {
        "init": lambda self, board, key: jnp.zeros(board.moves),
        "logits": lambda self, weights, state: weights,
        "start": lambda self, prior, board: {"weights": prior.weights, "rate": prior.rate},
        "act": lambda self, agent, state, key: (jax.random.randint(key, (), 0, 8),),
        "update": adding(lambda agent: 1),
    }
    with pytest.raises(InputError, match=message):
        lrl_jax.check_learner(type("Broken", (Learner,), sound | parts))


@pytest.mark.slow
@pytest.mark.parametrize("name", lrl_jax.learners.LEARNERS)
def test_every_built_in_learner_conforms(name):
    assert lrl_jax.check_learner(lrl_jax.learners.LEARNERS[name](source_length=20)) is None
