"""Which arrays are stored, and which are worked out in the same pass as their reader.

Nothing here depends on the lane count or the processor, so every target rounds alike.
"""

import collections
import dataclasses
import enum
from collections.abc import Iterable

from lrl_jax.compiler.graph import FLOAT, FORMULAS, Node, Scope

_TAKE_A_STEP = frozenset({"gather", "update", "cumulate", "loop"})
_FITS_REGISTERS = 16
_LARGE_PRODUCT = 512  # multiplications


class Access(enum.IntEnum):
    """How a step reads an array."""

    IN_STEP = 0
    """Only the entry that it is working on."""
    ONCE = 1
    OFTEN = 2


@dataclasses.dataclass(eq=False)
class Step:
    """A pass over the entries of `node`, an update or a loop."""

    node: Node
    stored: list[Node]
    reads: dict[Node, list[Access]] = dataclasses.field(default_factory=dict)
    """The stored arrays that it reads, and how."""
    is_flat: bool = True
    """Whether all that it reads is a scalar or read in step, so that its shape does not matter."""


class Schedule:
    """The steps of a scope, in order."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self._own = scope, set(scope.nodes)
        self.outputs = self._distinct_outputs()
        self.flag = scope.flag and self._copy(scope.flag)
        self.bodies: dict[Scope, Schedule] = {}
        self._readers: dict[Node, list[tuple[Step, Access]]] = collections.defaultdict(list)
        self.kept = {*self.outputs, *([self.flag] if self.flag else [])}
        """What must last to the end."""
        self._fuse_products()
        self.steps = self._steps()
        self.captured = [node for node in self._readers if node not in self._own]
        """What a body reads of the scopes around it."""
        for node, readers in self._readers.items():
            if node not in self._inlined:
                for step, access in readers:
                    step.reads.setdefault(node, []).append(access)

    def only_looked_up(self) -> set[Node]:
        """The large carries of which the scope reads and writes only entries that the data picks."""
        found = set()
        for carry, output in zip(self.scope.carries, self.outputs, strict=True):
            versions = [output]
            while versions[-1].op == "update":
                versions.append(versions[-1].inputs[0])
            readers = {step.node.op for node in versions for step, _ in self._readers.get(node, [])}
            if versions[-1] is carry and carry.size > _FITS_REGISTERS and readers <= {"gather", "update"}:
                found.add(carry)
        return found

    def _distinct_outputs(self) -> list[Node]:
        """Each is a carry that stays as it is, or else a node of its own."""
        outputs: list[Node] = []
        for slot, output in enumerate(self.scope.outputs):
            node = output.flat
            is_made_here = node in self._own and node.op != "input" and node not in outputs
            outputs.append(node if is_made_here or node in self.scope.carries[slot : slot + 1] else self._copy(node))
        return outputs

    def _copy(self, node: Node) -> Node:
        copy = Node("copy", (node,), node.shape, node.dtype)
        self.scope.nodes.append(copy)
        self._own.add(copy)
        return copy

    def _fuse_products(self) -> None:
        """A product that only a sum uses is not rounded on its own. This is the only fusing that changes bits."""
        uses = collections.Counter(self.kept)
        for node in reversed(self.scope.nodes):
            if uses[node]:
                if node.op == "loop":
                    self.bodies[node.detail] = Schedule(node.detail)
                    uses.update(self.bodies[node.detail].captured)
                uses.update(operand.source for operand in node.inputs)
        for node in self.scope.nodes:
            if node.op in ("add", "sub") and node.dtype == FLOAT:
                for side in (1, 0):
                    product = node.inputs[side].flat
                    if product.op == "mul" and uses[product] == 1 and product in self._own:
                        node.op = "fma" if node.op == "add" else ("product_minus", "minus_product")[side]
                        node.inputs = *product.inputs, node.inputs[1 - side]
                        break

    def _steps(self) -> list[Step]:
        """Working backwards, a node joins the first step that reads it if it can."""
        steps: dict[Step, int] = {}
        self._inlined: set[Node] = set()
        results: dict[Node, list[Node]] = collections.defaultdict(list)
        for node in reversed(self.scope.nodes):
            readers = self._readers.get(node, [])
            if node.op == "result":
                results[node.inputs[0]].insert(0, node)
            is_needed = readers or node in self.kept or (node.op == "loop" and node.detail in self.bodies)
            if node.op in ("input", "result") or not is_needed:
                continue
            first = max((step for step, _ in readers), key=steps.__getitem__, default=None)
            accesses = [access for step, access in readers if step is first]
            in_step = max(accesses, default=Access.OFTEN) == Access.IN_STEP
            can_join = first is not None and node.size > 1 and node.op not in _TAKE_A_STEP
            can_join = can_join and not is_tiled(node)
            is_private = len(accesses) == len(readers) and node not in self.kept
            if first and can_join and is_private and (in_step or accesses == [Access.ONCE]):
                self._inlined.add(node)
                self._note_reads(node, first, max(accesses))
            elif first and can_join and in_step and first.node.op != "update":
                first.stored.insert(0, node)
                self._note_reads(node, first, Access.IN_STEP)
            elif sibling := self._sibling(node, reversed(steps), first):
                sibling.stored.insert(0, node)
                self._note_reads(node, sibling, Access.IN_STEP)
            else:
                step = Step(node, results[node] if node.op == "loop" else [node])
                steps[step] = len(steps)
                self._note_reads(node, step, Access.IN_STEP)
        return list(reversed(steps))

    def _sibling(self, node: Node, following: Iterable[Step], first_reader: Step | None) -> Step | None:
        """The next pass, if it is over as many entries and only scalars lie between. Two then cost as one."""
        if node.size <= _FITS_REGISTERS or node.op in _TAKE_A_STEP or is_tiled(node):
            return None
        for step in following:
            if step is first_reader or step.node.op in _TAKE_A_STEP - {"gather"} or is_tiled(step.node):
                break
            if step.node.size > 1:
                return step if step.node.size == node.size and step.node.op != "gather" else None
        return None

    def _note_reads(self, node: Node, step: Step, access: Access) -> None:
        if node.op == "reduce" or node.op in _TAKE_A_STEP:
            access = max(access, Access.ONCE)
        reads = [(operand, access) for operand in node.inputs]
        if node.op == "gather":
            reads[0] = node.inputs[0], Access.OFTEN
        elif node.op == "update":
            reads[0] = node.inputs[0], Access.IN_STEP
        elif node.op == "loop":
            reads += [(operand, Access.OFTEN) for operand in self.bodies[node.detail].captured]
        for operand, least in reads:
            source, through_views = _behind_views(operand)
            step.is_flat &= source.size == 1 or max(least, through_views) == Access.IN_STEP
            if source.op not in FORMULAS:
                self._readers[source].append((step, max(least, through_views)))


def is_tiled(node: Node) -> bool:
    """Whether it is a matrix product that is large enough for a step of its own."""
    if node.op != "reduce" or len(node.inputs) != 2 or node.dtype != FLOAT:
        return False
    return min(node.size, node.detail[1]) >= 8 and node.inputs[0].size >= _LARGE_PRODUCT


def _behind_views(node: Node) -> tuple[Node, Access]:
    if node.op != "view":
        return node, Access.IN_STEP
    source, access = _behind_views(node.inputs[0])
    own = Access.IN_STEP if node.flat is not node else Access.OFTEN if node.detail.repeats else Access.ONCE
    return source, max(access, own)
