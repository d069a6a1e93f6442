"""A spec with the files, code and libraries of this moment: what would make its runs now."""

import contextlib
import dataclasses
import functools
import itertools
import json
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from lrl_jax.components.settings import annotations
from lrl_jax.components.user_code import code_digest, users_classes
from lrl_jax.conformance.families import FamilyRehearsal
from lrl_jax.conformance.points import checked_points, policy_of, stamped
from lrl_jax.conformance.rehearsal import Rehearsal
from lrl_jax.core.errors import InputError
from lrl_jax.core.numerics import standard_numerics
from lrl_jax.experiment.learning import board_of
from lrl_jax.learners import Learner
from lrl_jax.spec.grid import SELECTORS, Cell, plain
from lrl_jax.spec.identity import input_digests
from lrl_jax.spec.reading import CHOICES
from lrl_jax.spec.spec import Point, Spec
from lrl_jax.sweep.chunks import release
from lrl_jax.sweep.store.origin import CodeMark, Origin
from lrl_jax.transfer import Method

Place = tuple[str, str]
"""A section, and the identity of a point."""


def variant_name(section: str, name: str) -> str:
    return "a lifetime" if section == "lifetime" else f"{SELECTORS[section]} '{name}'"


class Maker:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.points = spec, checked_points(spec)
        self._marks: dict[Place, CodeMark] = {}

    def origin(self, identities: Collection[str] | None = None) -> Origin:
        """The origin of runs at some of the spec's points, or at all."""
        revisions, points = {}, {identity: self.points[identity] for identity in identities or self.points}
        for identity, point in points.items():
            revisions[variant_name("transfer", point.method.name)] = point.method.revision  # what the choice stands for
            for section, settings in self.spec.cells[identity].items():
                name = settings[SELECTORS[section]]
                revisions[variant_name(section, name)] = self.spec.variants[section][name].revision
        return Origin(
            options=self.spec.grid.options,
            revisions=dict(sorted(revisions.items())),
            inputs=input_digests(itertools.chain.from_iterable(points.values()), self.spec.axes),
            code=[mark for mark in self._own_marks if variant_name(mark.section, mark.name) in revisions],
        )

    def remade(self, stored: Origin) -> Origin:
        """As much of `stored` as is known here, as it would be now. It may lie at points outside this spec."""
        built_in = {
            variant_name(s, name): cls.revision for s, classes in CHOICES.items() for name, cls in classes.items()
        }
        revisions = {name: now for name, now in (built_in | self._whole.revisions).items() if name in stored.revisions}
        return self._whole.model_copy(
            update={"revisions": revisions, "code": self._marks_at((mark.section, mark.point) for mark in stored.code)}
        ).joined(self._whole)

    def marked_points(self) -> list[tuple[CodeMark, Point]]:
        """What another process needs to tell whether it has the same code of the user's."""
        return [(mark, self.points[mark.point]) for mark in self._own_marks]

    def defaults(self) -> dict[str, dict[str, dict]]:
        """Each variant's defaults, by section and name."""

        def of(variant: object) -> dict:
            fields = dataclasses.fields(variant)  # type: ignore[arg-type]
            return {field.name: field.default for field in fields if field.default is not dataclasses.MISSING}

        return plain({s: {name: of(each) for name, each in named.items()} for s, named in self.spec.variants.items()})

    @functools.cached_property
    def _whole(self) -> Origin:
        return self.origin()

    @functools.cached_property
    def _own_marks(self) -> list[CodeMark]:
        """One for each distinct computation, at the first point that has it."""
        firsts: dict[tuple, Place] = {}
        for identity, point in self.points.items():
            for section, part in {"tasks": point.tasks, "learner": point.learner, "transfer": point.method}.items():
                if part.code_stamp:
                    cell = self.spec.cells[identity]
                    computation = (
                        cell[section][SELECTORS[section]],
                        part.code_stamp,
                        self._declared(section, cell, point),
                    )
                    firsts.setdefault(computation, (section, identity))
        return self._marks_at(firsts.values())

    def _marks_at(self, places: Iterable[Place]) -> list[CodeMark]:
        """Points whose variants or files are no longer at hand are left out."""
        cells = {(section, identity): json.loads(identity) for section, identity in places}
        for (section, identity), cell in cells.items():
            at_hand = all(cell[s][SELECTORS[s]] in self.spec.variants.get(s, ()) for s in cell)
            if at_hand and (section, identity) not in self._marks:
                with contextlib.suppress(InputError):
                    point = self.points.get(identity) or stamped(self.spec.point(cell))
                    self._marks[section, identity] = self._mark(section, identity, cell, point)
        return [self._marks[place] for place in cells if place in self._marks]

    def _mark(self, section: str, identity: str, cell: Cell, point: Point) -> CodeMark:
        name, declared = cell[section][SELECTORS[section]], self._declared(section, cell, point)
        return CodeMark(section=section, name=name, point=identity, declared=declared, **rehearsed(section, point))

    def _declared(self, section: str, cell: Cell, point: Point) -> str:
        chosen = self.spec.parts(cell)[section]
        if section == "tasks":
            return json.dumps({"source_count": chosen.source_count, "margin": chosen.margin})
        return json.dumps(plain(_of_learner(chosen) if section == "learner" else _of_method(chosen, point)))


@standard_numerics()
def rehearsed(section: str, point: Point) -> dict[str, Any]:
    """The parts of a `CodeMark` that come from running the code of a stamped point, in this process."""
    rehearsal: Rehearsal | FamilyRehearsal
    if section == "tasks":
        rehearsal = FamilyRehearsal(point.tasks)
    elif section == "learner":
        rehearsal = Rehearsal.of_learner(point.learner, board_of(point.tasks))
    else:
        rehearsal = Rehearsal.of_method(point.method, policy_of(point.learner, point.tasks), point.tasks)
    found = rehearsal.outputs()
    outputs, rounding = ({name: np.float64(part).tolist() for name, part in each.items()} for each in found)
    return {
        "release": release(),
        "trace": rehearsal.component.code_stamp or "",
        "outputs": outputs,
        "rounding": rounding,
    }


def _of_learner(learner: Learner) -> dict[str, object]:
    return {key: getattr(learner, key) for key in ("holds_action_values", "output_parts", "limit_unit")}


def _of_method(chosen: Method, point: Point) -> dict[str, object]:
    method = point.method
    settings = {key: getattr(method, key) for key in annotations(type(method))}
    # Pretraining runs on the host, where there is nothing to trace.
    pretrains_itself = method.pretrains and any("pretrain" in vars(cls) for cls in users_classes(type(method)))
    return {
        "needs": sorted(method.needs),
        "uses_sources": method.uses_sources,
        "absorbs_own_runs": method.absorbs_own_runs(in_lifetime=point.lifetime is not None),
        "fresh_value": point.fresh_value,
        "pretraining": code_digest(type(method)) if pretrains_itself else method.pretrains,
        "suited": {key: value for key, value in settings.items() if getattr(chosen, key, None) != value},
    }
