"""Episodic REINFORCE (Williams, 1992) on a small network: the second paper's learner.

The policy is fixed within an episode, so it is tabulated once, and an episode only has to gather the
credit due to each position and move. One backward pass and one step of Adam follow.
"""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from jaxtyping import Bool, Float32, Int32, UInt32

from lrl_jax.core.errors import InputError
from lrl_jax.core.lanes import choose, count, materialise, own_row, row_numbers, rows, sum_rows
from lrl_jax.core.randomness import Key
from lrl_jax.core.settings import is_zero, setting
from lrl_jax.learners.network import Layers, NetworkPolicy
from lrl_jax.learners.policies import Weights, sample
from lrl_jax.learners.protocol import Episode, Learner, Prior, Run, Score, Tally, next_start
from lrl_jax.learners.rounds import SPARSE_ROUND, fading, walk
from lrl_jax.mazes.maze import Maze, State

Table = Float32[Array, "moves positions *lanes"]

_BASELINE_RATE = 0.05
_STEPS_PER_CELL = 4  # the length of an episode in a maze that sets no limit


class NetworkAgent(NamedTuple):
    layers: Layers
    moments: Any
    prior: Prior
    baseline: Float32[Array, "*lanes"]
    recent: UInt32[Array, "*lanes"]
    """One bit for each recent episode, set if it reached the goal."""
    learned: Bool[Array, "*lanes"]
    scored: Tally
    """The tally, which stops when the agent has learned."""


class Experience(NamedTuple):
    """An episode's sums for each move and position."""

    returns: Table
    visits: Table | None


class _Choice(NamedTuple):
    action: Int32[Array, "*lanes"]
    position: Int32[Array, "*lanes"]
    taken: Any = True


class Reinforce(Learner):
    """The second paper's learner: a one-hot position, a tanh layer, and one step of Adam after each episode."""

    name = "reinforce"
    prior_parts = ("weights", "rate", "anchor", "stiffness")
    widest_cpu_tile = 16
    rounds_between_refills = 20

    learning_rate: float = setting(0.01, "Adam's step size.", gt=0)
    discount: float = setting(0.95, "The discount γ of the returns.", ge=0, le=1)
    hidden: int = setting(10, "Hidden units.", ge=1, le=256)
    baseline: bool = setting(False, "Whether a running mean of the returns is taken from them.")
    entropy_bonus: float = setting(0.0, "Weight of the policy's entropy in the objective.", optional=True, ge=0)
    max_episodes: int = setting(1000, "Episodes after which a run is censored.", traced=True, ge=1, le=10**7)
    source_length: int = setting(2000, "Episodes in a source task.", traced=True, ge=1, le=10**7)
    stop_when_learned: bool = setting(True, "Whether a run stops once it has learned.", traced=True)
    successes: int = setting(18, "A run has learned at this many successes in a window.", traced=True, ge=1)
    window: int = setting(20, "Episodes in that window.", traced=True, ge=1, le=32)

    def check(self) -> None:
        if self.successes > self.window:
            raise InputError(f"successes = {self.successes} cannot fit in a window of {self.window} episodes.")

    def policy(self, maze: Maze) -> NetworkPolicy:
        return NetworkPolicy(maze.moves, maze.shape, maze.margin, self.hidden)

    def start(self, prior: Prior, policy: Any) -> NetworkAgent:
        prior, lanes = jax.tree.map(policy.split, prior), prior.weights.shape[1:]
        moments = optax.scale_by_adam().init(prior.weights)._replace(count=jnp.zeros(lanes, jnp.int32))  # type: ignore
        blank = (jnp.zeros(lanes, dtype) for dtype in (jnp.float32, jnp.uint32, jnp.bool))
        return NetworkAgent(prior.weights, moments, prior._replace(weights=None), *blank, Tally.zero(lanes))  # type: ignore

    def weights(self, agent: NetworkAgent, policy: Any) -> Weights:
        return policy.join(agent.layers)

    def play(self, maze: Maze, key: Key, run: Run) -> tuple[Run, Episode]:
        agent, state, tally = run
        policy, live = self.policy(maze), self.unfinished(maze, run)
        hidden, chances = policy.tabulate(agent.layers)
        state, experience = self.act(maze, chances, state, key, tally.steps, live)
        errors = self.errors(chances, experience, agent.baseline, jnp.maximum(state.steps, 1))
        agent = self.update(agent, policy.backward(agent.layers, hidden, errors), live)
        if self.baseline:
            mean_return = sum_rows(sum_rows(experience.returns)) / jnp.maximum(state.steps, 1)
            agent = agent._replace(baseline=agent.baseline + _BASELINE_RATE * (mean_return - agent.baseline))
        episode = Episode.ending(state, live)
        tally = tally.after(state.steps, episode)
        return Run(self._judge(agent, tally, episode), next_start(maze, key, tally), tally), episode

    def act(
        self, maze: Maze, chances: Table, state: State, key: Key, clock: Array, live: Array
    ) -> tuple[State, Experience]:
        """Play one episode. Σₜ Gₜ is gathered forward, as Σₜ rₜ · (the discounted visits so far)."""
        policy, sparse = self.policy(maze), maze.rewards.only_at_the_end
        limit = _STEPS_PER_CELL * maze.area if maze.step_limit is None else maze.step_limit
        entries = row_numbers(policy.moves * policy.positions, clock).reshape(chances.shape)

        def choose_move(here: State, uniform: Array) -> _Choice:
            position = materialise(policy.situation(here))
            odds = materialise([own_row(chance, position) for chance in rows(chances)])
            return _Choice(materialise(sample(odds, uniform)[0]), position)

        def mark(table: Array, choices: list[_Choice], amounts: list[Array]) -> Array:
            for choice, amount in zip(choices, amounts, strict=True):
                entry = materialise(choice.action * policy.positions + choice.position)
                table = jnp.where(entries == entry, table + amount, table)
            return table

        def one_round(carry: tuple) -> tuple:
            here, allowance, reward, trace, returns, visits = carry
            length = SPARSE_ROUND if sparse else 1
            choices, last = walk(maze, here, choose_move, key, clock + here.steps, allowance, length)
            kept, shares = fading(self.discount, [choice.taken for choice in choices])
            trace = mark(kept * trace, choices, shares)
            returns = None if sparse else returns + last.reward * trace
            visits = None if visits is None else mark(visits, choices, [c.taken.astype(jnp.float32) for c in choices])
            allowance = (allowance - length) * count(~last.ended)
            return last.state, allowance, reward + last.reward, trace, returns, visits

        blank, counts_visits = jnp.zeros_like(chances), self.baseline or not is_zero(self.entropy_bonus)
        tables = blank, None if sparse else blank, blank if counts_visits else None
        begin = state, limit * count(live), jnp.zeros(clock.shape, jnp.float32), *tables
        state, _, reward, trace, returns, visits = lax.while_loop(lambda c: (c[1] > 0).any(), one_round, begin)
        return state, Experience(reward * trace if sparse else returns, visits)

    def errors(self, chances: Table, experience: Experience, baseline: Array, steps: Array) -> Table:
        """The derivative by each logit of the loss −(1/T) Σₜ [(Gₜ − b) ln π(aₜ|sₜ) + c·H(π(·|sₜ))]."""
        credit, visits = experience
        if self.baseline:
            credit = credit - baseline * visits
        errors = chances * materialise(sum_rows(credit)) - credit
        if not is_zero(self.entropy_bonus):
            surprise = jax.scipy.special.entr(chances)
            errors -= self.entropy_bonus * sum_rows(visits) * (surprise - chances * sum_rows(surprise))  # type: ignore
        return materialise(errors * materialise(1 / steps.astype(jnp.float32)))

    def update(self, agent: NetworkAgent, gradient: Layers, live: Array) -> NetworkAgent:
        """One step of Adam. The prior's rate scales the step, since Adam would undo a scaled gradient."""
        layers, prior = agent.layers, agent.prior
        if prior.anchor is not None:
            pull = jax.tree.map(lambda k, w, anchor: k * (w - anchor), prior.stiffness, layers, prior.anchor)
            gradient = optax.tree.add(gradient, pull)
        direction, moments = optax.scale_by_adam().update(gradient, agent.moments)
        if prior.rate is not None:
            direction = optax.tree.mul(direction, prior.rate)
        step_size = materialise(jnp.where(live, self.learning_rate, np.float32(0)))
        return agent._replace(layers=jax.tree.map(lambda w, d: w - step_size * d, layers, direction), moments=moments)

    def _judge(self, agent: NetworkAgent, tally: Tally, episode: Episode) -> NetworkAgent:
        recent = agent.recent << 1 | (episode.par > 0).astype(jnp.uint32)
        in_window = lax.population_count(recent << jnp.asarray(32 - self.window, jnp.uint32)).astype(jnp.int32)
        learned = agent.learned | (in_window >= self.successes) & (tally.episodes >= self.window) & (episode.steps > 0)
        return agent._replace(recent=recent, learned=learned, scored=choose(agent.learned, agent.scored, tally))

    def unfinished(self, maze: Maze, run: Run) -> Bool[Array, "*lanes"]:
        return (run.tally.episodes < self.max_episodes) & ~(run.agent.learned & self.stop_when_learned)

    def score(self, run: Run) -> Score:
        scored = run.agent.scored
        return Score(run.agent.learned, scored.steps, scored.episodes, scored.steps - scored.par)

    @property
    def length(self) -> int:
        return self.max_episodes

    def lasting(self, length: int | None) -> Self:
        return self.replace(max_episodes=length or self.source_length, stop_when_learned=False)

    def most_steps(self, area: int, step_limit: int) -> int:
        return self.max_episodes * (step_limit or _STEPS_PER_CELL * area)
