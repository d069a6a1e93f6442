"""Runs of learners on tasks, as the engine's batches."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from numpy.typing import NDArray

from lrl_jax.components.user_code import code_digest
from lrl_jax.core.loop import Once
from lrl_jax.core.randomness import Purpose, task_key
from lrl_jax.engine.batches import Batch, Pool, places
from lrl_jax.engine.engine import Engine
from lrl_jax.engine.playing import Playing, Recording, Results, Stream
from lrl_jax.learners import Board, Learner, Policy, Prior
from lrl_jax.learners.policies import Tree
from lrl_jax.mazes import Family, Maze
from lrl_jax.mazes.picking import Picked
from lrl_jax.mazes.rules import rules_apart


@dataclasses.dataclass(eq=False)
class Tasks:
    """Some tasks of some seeds. `mazes` has one row for each pair, seed by seed.

    Its pools are for batches with the axes (seed, task, repeat).
    """

    engine: Engine
    seeds: NDArray[np.int64]
    numbers: NDArray[np.int64]
    mazes: Maze
    _fresh: dict = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self._places = places(*self.shape, 1)
        bare, rules = rules_apart(self.mazes)
        self.rules = jax.tree.map(lambda rule: rule[:1], rules)
        """One row, since a family's rules are the same in every maze."""
        self.seed_pool = self.pool(self.seeds.astype(np.uint32))
        if isinstance(bare.cells, Picked):
            distinct = jax.tree.map(lambda leaf: leaf.rows, bare)
            self.bare_mazes: Pool = Pool(distinct, bare.cells.which.reshape(*self.shape, 1))
        else:
            self.bare_mazes = self.pool(bare)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.seeds), len(self.numbers)

    @property
    def mean_shortest(self) -> NDArray[np.float32]:
        """Over the starts, by seed and task."""
        mazes, which = self.bare_mazes
        shortest = np.asarray(mazes.shortest)
        if shortest.shape[1] == 1:
            means = shortest[:, 0].astype(np.float32)
        else:
            means = shortest.mean(1, np.float32, where=np.arange(shortest.shape[1]) < mazes.start_count[:, None])
        return (means[which] if isinstance(self.mazes.cells, Picked) else means).reshape(self.shape)

    def pool(self, rows: Tree) -> Pool:
        """`rows` has one row, one for each seed, or one for each maze."""
        count = max(map(len, jax.tree.leaves(rows)), default=1)
        if count == 1:
            return Pool(rows)
        return Pool(rows, self._places if count == self._places.size else places(count, 1, 1))

    def streams(self, purpose: Purpose, repeats: int = 1) -> Pool:
        parts = np.broadcast_arrays(self.numbers[:, None], int(purpose), np.arange(repeats))
        return Pool(Stream(*(part.astype(np.uint32).ravel() for part in parts)), places(len(self.numbers), repeats))

    def fresh_weights(self, policy: Policy) -> NDArray[np.float32]:
        """A row for each seed and task, or a single row where all are alike."""
        if policy not in self._fresh:
            if policy.starts_at_random:
                pools = self.seed_pool, self.streams(Purpose.WEIGHTS)
                batch = Batch(Once(_fresh, (policy,)), pools, (*self.shape, 1), "a learner's `init`")
                (self._fresh[policy],) = self.engine.run([batch])
            else:
                self._fresh[policy] = policy.fixed_start()[None]
        return self._fresh[policy]


class Request(NamedTuple):
    """Runs of one learner on `tasks`. Each part of `prior` has one row, one for each seed, or one for each maze."""

    learner: Learner
    tasks: Tasks
    prior: Prior = Prior()
    repeats: int = 1
    purpose: Purpose = Purpose.RUN
    recording: Recording = Recording()

    @property
    def policy(self) -> Policy:
        return policy_for(self.learner, Board.of(self.tasks.mazes))

    @property
    def initial_weights(self) -> NDArray[np.float32]:
        return self.tasks.fresh_weights(self.policy) if self.prior.weights is None else self.prior.weights

    @property
    def shape(self) -> tuple[int, int, int]:
        return *self.tasks.shape, self.repeats

    @property
    def setup(self) -> Pool:
        """The learner and the mazes' rules."""
        return Pool((jax.tree.map(lambda leaf: leaf[None], self.learner.as_arrays()), self.tasks.rules))

    def batch(self) -> Batch:
        tasks = self.tasks
        prior = tasks.pool(self.initial_weights), tasks.pool(self.prior._replace(weights=None))
        luck = tasks.seed_pool, tasks.streams(self.purpose, self.repeats)
        pools = self.setup, tasks.bare_mazes, *prior, *luck
        return Batch(Playing(self.recording), pools, self.shape, f"kind '{self.learner.name}'", is_learning=True)


def board_of(family: Family) -> Board:
    return Board(family.shape, family.move_count, family.margin)


def policy_for(learner: Learner, board: Board) -> Policy:
    """`learner.policy(board)`, remembered until the user's code changes, since a user's policy is found by tracing."""
    return _policy_for(learner, board, learner.code_stamp or code_digest(type(learner)))


@functools.lru_cache(maxsize=1024)
def _policy_for(learner: Learner, board: Board, code: str | None) -> Policy:
    return learner.as_arrays().policy(board)


def play(engine: Engine, requests: Sequence[Request]) -> list[Results]:
    """Each request's results, with a row for each run. They stay on the devices."""
    recordings = dict[tuple, list[Recording]]()
    for request in requests:
        recordings.setdefault(_kind_of(request), []).append(request.recording)
    with_rate = {_kind_of(request) for request in requests if request.prior.rate is not None}

    def like_its_kind(request: Request) -> Request:
        """With all that the others record, and with a rate if any has one, so that all compile as one."""
        kind, prior = _kind_of(request), request.prior
        if kind in with_rate and not jax.tree.leaves(prior._replace(weights=None)):
            prior = prior._replace(rate=np.ones((1, *request.policy.shape), np.float32))
        return request._replace(prior=prior, recording=Recording(*map(max, zip(*recordings[kind], strict=True))))

    return engine.run([like_its_kind(request).batch() for request in requests])


def learn(engine: Engine, requests: Sequence[Request]) -> list[Results]:
    """Each request's results on the host, with the leading axes (seed, task, repeat)."""
    return [on_host(results, request.shape) for request, results in zip(requests, play(engine, requests), strict=True)]


def on_host(rows: Tree, shape: tuple[int, ...]) -> Tree:
    """Arrays whose leading axes are `shape`. Each row is repeated if there are too few."""

    def arranged(leaf: NDArray) -> NDArray:
        leaf, count = np.asarray(leaf), math.prod(shape)
        return (leaf if len(leaf) == count else leaf.repeat(count // len(leaf), 0)).reshape(*shape, *leaf.shape[1:])

    return jax.tree.map(arranged, rows)


def _kind_of(request: Request) -> tuple:
    rarer_parts = jax.tree.structure(request.prior._replace(weights=None, rate=None))
    return type(request.learner), request.tasks.mazes.shape, rarer_parts


def _fresh(policy: Policy, seed: Array, stream: Stream) -> Array:
    return policy.fresh(task_key(seed, *stream))
