"""The task family whose mazes come from files or arrays."""

from pathlib import PurePath
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lrl_jax.components.settings import setting
from lrl_jax.components.usage import Unread, Usage
from lrl_jax.core.errors import InputError, suggest
from lrl_jax.core.randomness import FIRST_SOURCE
from lrl_jax.mazes.drawing import Mapper
from lrl_jax.mazes.family import Moves, PreparedFamily
from lrl_jax.mazes.files.arrays import lists_as_arrays
from lrl_jax.mazes.files.collection import Drawn, gather
from lrl_jax.mazes.files.formats import Format
from lrl_jax.mazes.files.reading import Source, read_layout
from lrl_jax.mazes.files.tasks import FileTasks, digest_of, map_of
from lrl_jax.mazes.layout import Layout, parse_position
from lrl_jax.mazes.maze import Maze
from lrl_jax.mazes.random_mazes import RandomMazes
from lrl_jax.mazes.schedule import Scheduled

MAX_RANDOM_SOURCES = 10_000


class MazeFiles(Scheduled, PreparedFamily):
    """Mazes from files or arrays. Task number i is target i, going round again after the last.

    An instance holds the mazes as they were when it was made, so an edit cannot reach a sweep that is
    under way and a cluster's workers need no files. `replace()` reads them again.
    """

    name = "files"
    path_keys: ClassVar = ("sources", "targets")

    targets: Source | tuple[Source, ...] = setting(  # type: ignore[assignment]
        (), "The target mazes: a file, a folder, a .scen file, or a list of them.", target_only=True
    )
    sources: int | Source | tuple[Source, ...] = setting(  # type: ignore[assignment]
        0, "The source mazes, given as the targets are, or a number of random 8×8 mazes."
    )
    format: Format | None = setting(None, "The format of every file. By default each file's own is recognised.")
    start: str | None = setting(None, "'row-column' of the start of every target, and of sources that mark none.")
    goal: str | None = setting(None, "'row-column' of the goal of every target, and of sources that mark none.")
    scenarios: int | None = setting(None, "Use only this many lines of each .scen file.", ge=1)
    moves: Moves | None = setting(None, "Straight moves only (4), or diagonals too (8). By default the format's.")
    corner_cutting: bool | None = setting(
        None, "Whether a diagonal may pass beside an obstacle. By default the format's rule."
    )

    def __post_init__(self) -> None:
        for key in self.path_keys:
            object.__setattr__(self, key, _hashable(lists_as_arrays(getattr(self, key)), self.format))
        super().__post_init__()

    def check(self) -> None:
        if isinstance(self.sources, int) and not 0 <= self.sources <= MAX_RANDOM_SOURCES:
            raise InputError(f"sources = {self.sources}: it should lie between 0 and {MAX_RANDOM_SOURCES}.")
        targets = {label: each.with_ends(self.start, self.goal) for label, each in self._read("targets").items()}
        if not targets:
            also = " A schedule only puts the targets in order." if self.schedule else ""
            raise InputError(f"targets names no maze: give a maze file, a folder or a list of them.{also}")
        object.__setattr__(self, "_names", tuple(targets))
        if self.schedule:
            targets = {entry: self._scheduled(entry, targets) for entry in dict.fromkeys(self.entries)}
        sources = {label: self._with_missing_ends(each) for label, each in self._read("sources").items()}
        customs = {map_of(each).moves: each.name for each in (*targets.values(), *sources.values())}
        if self.moves is None and len(customs) > 1:
            raise InputError(
                f"{customs[4]} is made for 4 moves and {customs[8]} for 8: set moves, under [tasks], to one of them."
            )
        rules = {key: value for key in ("moves", "corner_cutting") if (value := getattr(self, key)) is not None}
        object.__setattr__(self, "_contents", (FileTasks.of(targets, rules), FileTasks.of(sources, rules)))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def source_part(self) -> tuple:
        return *super().source_part(), self._source_tasks.digest, self._random_sources

    def unread(self, usage: Usage) -> Unread:
        yield from super().unread(usage)
        if not self._target_tasks.has_pits and not (usage.draws_sources and self._source_tasks.has_pits):
            yield "pit_reward", "there are no pits"
        if self._target_tasks.maps[0].moves == 4:
            yield "corner_cutting", "there are no diagonal moves"
        if len(self._target_tasks.labels) == 1:
            yield "tasks_each", "there is only one maze and goal"

    @property
    def source_count(self) -> int:
        return self.sources if isinstance(self.sources, int) else len(self._source_tasks.labels)

    @property
    def target_names(self) -> tuple[str | int, ...]:
        return vars(self)["_names"]

    def task_names(self, tasks: range) -> tuple[str, ...]:
        labels = self._target_tasks.labels
        return tuple(labels[number % len(labels)] for number in self._numbers(np.array(tasks)))

    @property
    def shape(self) -> tuple[int, int]:
        return self._target_tasks.shape

    @property
    def source_shape(self) -> tuple[int, int]:
        return self._random_sources.source_shape if self._random_sources else self._source_tasks.shape

    @property
    def files_in_words(self) -> str:
        return "the set of mazes"

    def file_contents(self) -> bytes:
        return self.fingerprint.encode()

    @property
    def fingerprint(self) -> str:
        return digest_of([self._target_tasks.digest, self._source_tasks.digest])

    @property
    def _target_tasks(self) -> FileTasks:
        return vars(self)["_contents"][0]

    @property
    def _source_tasks(self) -> FileTasks:
        return vars(self)["_contents"][1]

    @property
    def _random_sources(self) -> RandomMazes | None:
        """They move as the targets do, so that what is learned in them carries over."""
        if self._source_tasks.labels:
            return None
        cutting = self._target_tasks.corner_cutting
        return RandomMazes(moves=self._target_tasks.maps[0].moves, corner_cutting=cutting)  # type: ignore[arg-type]

    def _targets(self, seeds: NDArray[np.uint32], tasks: NDArray[np.uint32], mapper: Mapper) -> Maze:
        return self._target_tasks.batch(self._numbers(tasks))

    def _numbers(self, tasks: NDArray) -> NDArray:
        """Which of the target tasks each task of a life is."""
        if not self.schedule:
            return self.turns(tasks)
        numbers = {label: number for number, label in enumerate(self._target_tasks.labels)}
        return np.array([numbers[entry] for entry in self.entries])[self.turns(tasks)]

    def _scheduled(self, entry: str, targets: dict[str, Drawn]) -> Drawn:
        """The target that an entry names, with or without its suffix, or the only target with that goal."""
        if found := targets.get(entry) or targets.get(PurePath(entry).stem):
            return found
        if not parse_position(entry):
            raise InputError(f"schedule: {entry!r} is none of the targets. {suggest(entry, targets)}")
        if len(targets) > 1:
            raise InputError(f"schedule: the goal {entry} needs one maze to lie in, but targets has {len(targets)}.")
        return next(iter(targets.values())).with_ends(None, entry)

    def _sources(self, seeds: NDArray[np.uint32], tasks: NDArray[np.uint32], mapper: Mapper) -> Maze:
        if self._random_sources:
            return self._random_sources._sources(seeds, tasks, mapper)
        return self._source_tasks.batch(tasks - np.uint32(FIRST_SOURCE))

    def _read(self, key: str) -> dict[str, Drawn]:
        given = getattr(self, key)
        if isinstance(given, int):
            return {}
        return gather(given if isinstance(given, tuple) else [given], self.format, self.scenarios)

    def _with_missing_ends(self, source: Drawn) -> Drawn:
        if not isinstance(source, Layout):
            return source
        return source.with_ends(None if source.starts else self.start, None if source.goals else self.goal)


def _hashable(given: Any, format: str | None) -> Any:
    """Arrays as layouts, and paths as the strings that a spec would hold."""
    if isinstance(given, list | tuple):
        return tuple(_hashable(each, format) for each in given)
    if isinstance(given, Maze):
        return Layout.from_maze(given)
    if getattr(given, "ndim", 0):
        return read_layout(given, format)
    return given.__fspath__() if hasattr(given, "__fspath__") else given
