"""A learner: plain JAX for one agent, and the loop that the engine makes of it."""

import abc
from collections.abc import Callable
from typing import ClassVar, Literal, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float32

from lrl_jax.components.component import Component
from lrl_jax.components.settings import setting
from lrl_jax.components.usage import Unread, Usage
from lrl_jax.core.errors import InputError
from lrl_jax.core.randomness import Key, derive, uniforms
from lrl_jax.learners.board import Board
from lrl_jax.learners.plain_policy import PlainPolicy
from lrl_jax.learners.policies import Policy, Tree
from lrl_jax.learners.runs import Episode, Run, Score, Tally, next_start
from lrl_jax.mazes.maze import Maze, State, Transition, step

MAX_STEPS = 2**31 - 1024
"""A run counts its steps in 32 bits."""

SINGLE_NUMBERS = "softening", "baseline", "cooling"
"""The parts of a prior that belong to no weight."""

_ACTING_STREAM = 2


class Prior(NamedTuple):
    """What an agent brings to a task. A part that is None is compiled out."""

    weights: Tree = None
    """Initial weights. A transfer method leaves them None for the learner's fresh ones."""
    rate: Tree = None
    """A factor on each weight's update: the first paper's β."""
    anchor: Tree = None
    stiffness: Tree = None
    """Learning also descends ½ Σ stiffness · (weight − anchor)²."""
    softening: Tree = None
    """Logits are scaled by min(1, √(softening ÷ steps in this episode)), which frees a trapped agent."""
    baseline: Tree = None
    """The return that the agent expects at first. A running mean that begins there is taken from its returns."""
    cooling: Tree = None
    """Episodes over which a bonus for entropy fades away, and the step size falls by half."""

    def sharpness(self, steps: Array) -> int | Array:
        """The factor on the logits after `steps` steps of an episode."""
        return 1 if self.softening is None else jnp.sqrt(jnp.minimum(self.softening / (steps + 1), 1))

    def for_each_weight(self, change: Callable[[Array], Tree]) -> "Prior":
        """With `change` made to the parts that have a number for every weight."""
        whole = {name: getattr(self, name) for name in SINGLE_NUMBERS}
        return jax.tree.map(change, self._replace(**dict.fromkeys(whole)))._replace(**whole)


class Learner(Component):
    """A way to learn one task. Its methods are pure, and written for one agent.

    Define `init`, `logits`, `start`, `act` and `update`. A run then lasts until `goals` goals are reached.
    """

    noun = "learner"
    prior_parts: ClassVar[tuple[str, ...]] = ("weights",)
    """The parts of a `Prior` that it honours. A method that gives any other is refused."""
    holds_action_values: ClassVar[bool] = False
    """Whether its weights are a table of action values, and not a policy that changes smoothly with them."""
    output_parts: ClassVar[tuple[str, ...]] = ()
    """If it is a network, the names of the weights that make its output layer."""
    randomness: ClassVar[Literal["key", "uniform"]] = "key"
    """What `act` is given: a key for `jax.random`, or one number in [0, 1), which costs less."""
    limit_unit: ClassVar[Literal["steps", "episodes"]] = "steps"
    """What its limit counts, and so what its runs are censored and scored in."""
    criteria: ClassVar[tuple[str, ...]] = ("goals",)
    """The settings that say what counts as learning a task. A report takes no value of them for the best."""

    learning_rate: float = setting(0.1, "The step size.", gt=0)
    source_learning_rate: float | None = setting(None, "The step size on source tasks, if it differs.", gt=0)
    goals: int = setting(50, "A run has learned at this many goals.", traced=True, ge=1, le=10**6)
    source_length: int = setting(20, "Goals in a source task.", traced=True, ge=1, le=10**6)
    budget: int = setting(250, "Steps for each cell of the maze, after which a run is censored.", traced=True, ge=1)

    def init(self, board: Board, key: Key) -> Tree:
        """Fresh weights: any pytree of float32 arrays. A learner that brings its own `policy` needs none."""
        raise InputError(f"Learner '{self.name}' must define init(self, board, key).")

    def logits(self, weights: Tree, state: Tree) -> Float32[Array, " moves"]:
        """The policy of `weights` when nothing is learned. A learner that brings its own `policy` needs none."""
        raise InputError(f"Learner '{self.name}' must define logits(self, weights, state).")

    def features(self, weights: Tree, state: Tree) -> tuple[Float32[Array, " _"], ...]:
        """The outputs of each of a network's hidden layers, from first to last. Plasticity is read from them."""
        return ()

    @abc.abstractmethod
    def start(self, prior: Prior, board: Board) -> Tree:
        """An agent that has yet to act: a pytree whose `weights` begin as the prior's."""

    @abc.abstractmethod
    def act(self, agent: Tree, state: Tree, key: Array, /) -> tuple:
        """A choice: the move, followed by anything that `update` will want."""

    @abc.abstractmethod
    def update(self, agent: Tree, transition: Transition, choice: Tree) -> Tree:
        """The agent once it has seen where its `choice` led."""

    def observe(self, maze: Maze, state: State) -> Tree:
        """What `logits`, `act` and `update` are shown in place of a state."""
        return state

    def weights(self, agent: Tree) -> Tree:
        return agent["weights"] if isinstance(agent, dict) else agent.weights

    def policy(self, board: Board | Maze) -> Policy:
        """Its weights as transfer methods and playback see them."""
        return PlainPolicy(board.moves, self, Board.of(board))

    @property
    def cadence(self) -> int:
        """If `update` does its heavy work once in so many steps, runs are kept in step to do it side by side."""
        return 1

    @property
    def tries_blocked_moves(self) -> bool:
        return True

    def unread(self, usage: Usage) -> Unread:
        if not usage.makes_source_runs:
            yield from ((key, "no source or probe is learned") for key in ("source_length", "source_learning_rate"))

    def begin(self, maze: Maze, prior: Prior, key: Key) -> Run:
        tally = Tally.zero()
        return Run(
            self.start(prior.for_each_weight(self.policy(maze).split), Board.of(maze)),
            next_start(maze, key, tally),
            tally,
        )

    def play(self, maze: Maze, key: Key, run: Run) -> tuple[Run, Episode]:
        """One round of acting and learning, in which at most one episode ends."""
        for_action, for_slip = uniforms(key, run.tally.steps)
        luck = derive(key, run.tally.steps, _ACTING_STREAM) if self.randomness == "key" else for_action
        choice = self.act(run.agent, self.observe(maze, run.state), luck)
        moved = step(maze, run.state, choice[0], for_slip)
        agent = self.update(run.agent, moved._replace(state=self.observe(maze, moved.state)), choice)
        return run.after(maze, key, moved, agent)

    def unfinished(self, maze: Maze, run: Run) -> Bool[Array, ""]:
        return (run.tally.goals < self.goals) & (run.tally.steps < self.budget * maze.area)

    def score(self, run: Run) -> Score:
        steps, episodes, goals, par = run.tally
        missing = jnp.maximum(self.goals - goals, 0)
        return Score(missing == 0, steps, episodes, jnp.maximum(steps - par - missing * run.state.shortest, 0))

    @property
    def length(self) -> int:
        """How many episodes a curve has."""
        return self.goals

    def lasting(self, length: int | None) -> Self:
        """This learner made to run for `length` goals or episodes; None is the length of a source task."""
        return self.replace(goals=length or self.source_length)

    def replace(self, **changes: object) -> Self:
        """Other settings leave its code as it is, so any stamp is kept."""
        changed = super().replace(**changes)
        return changed.stamped(self.code_stamp) if self.code_stamp else changed

    def for_sources(self) -> Self:
        rate = self.source_learning_rate or self.learning_rate
        return self.lasting(None).replace(learning_rate=rate, source_learning_rate=None)

    def most_steps(self, area: int, step_limit: int) -> int:
        """A bound on a run's steps in a maze of `area` cells."""
        return self.budget * area
