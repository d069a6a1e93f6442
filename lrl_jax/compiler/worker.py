"""The function that one thread runs: its lanes take jobs from a shared queue until none is left.

    work(i32 place, ptr tile, ptr queue, ptr results, ptr handed, ptr rows, ptr each table...)

`tile` is the workspace, and `place` the thread's own among those that share it. `queue` is made by `new_queue`.
Job `n` uses row `rows[t, n]` of table `t`, and fills row `n` of `results`. A lane whose job ends is refilled by
one-lane code. Lanes past the end of the queue repeat its last job, and what they find is dropped. Setting the number
of jobs to 0 stops the work.

One lane does a whole chain, in order. Its jobs write what they hand on into the two halves of the chain's row of
`handed` by turns, and the last one into the first half.
"""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from lrl_jax.compiler.addresses import ADDRESS, Rows, advance, gather
from lrl_jax.compiler.columns import Columns
from lrl_jax.compiler.emit import emit
from lrl_jax.compiler.entries import Entries
from lrl_jax.compiler.flow import Code
from lrl_jax.compiler.graph import BOOL, INT, Node
from lrl_jax.compiler.index import Index, each_block
from lrl_jax.compiler.memory import Buffer, Workspace, on_stack
from lrl_jax.compiler.program import Program
from lrl_jax.compiler.style import Style
from lrl_jax.compiler.values import Value

_LONG, _BYTE = ir.IntType(64), ir.IntType(8)
_NO_JOB = 2**31 - 1

NEXT, JOBS, CHAIN, ROOM, SPANS = 0, 16, 17, 18, 19
"""Places in the queue. The first two are a cache line apart: every refill writes one, and every round reads one."""


def new_queue(jobs: int, spans: Sequence[tuple[int, int]], chain: int = 1, room: int = 0) -> NDArray[np.int32]:
    """`spans` has, for each table, the words in one of its rows and the first word that a job reads.

    `rows` has `room` for so many jobs, if that is more than there are.
    """
    return np.array([*[0] * JOBS, jobs, chain, room or jobs, *itertools.chain(*spans)], np.int32)


def write_worker(
    module: ir.Module, program: Program, style: Style, meet: Callable[[Code], object] = lambda _: None
) -> tuple[ir.Function, int]:
    """The function, and the bytes of workspace that each lane needs. `meet` writes what begins each round."""
    pointers = [ir.PointerType()] * (5 + len(program.tables))
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [ir.IntType(32), *pointers]), "work")
    worker = _Worker(function, program, style)
    worker.write(meet)
    return function, worker.workspace.bytes_per_lane


@dataclasses.dataclass(eq=False)
class _JobLeaf:
    """An array of the job. What the data indexes is read in its table, and the rest from a copy in the tile."""

    worker: "_Worker"
    table: int
    first: int
    node: Node
    copy: Buffer | None = None

    def load(self, code: Code, index: Index) -> Value:
        if index.varies:
            rows = Rows(self.worker.rows[self.table].pointer)
            return gather(code, rows, index.plus(Index(self.first)), self.node.dtype)
        if code.width == 1 and (index.terms or self.node.size > code.style.copied_entries):
            return code.once(self, lambda: self.in_table(code)).load(code, index)
        self.copy = self.copy or self.worker.lasting(self.node.size, self.node.dtype)
        return self.copy.load(code, index)

    def in_table(self, code: Code) -> Buffer:
        row = code.builder.inttoptr(self.worker.rows[self.table].load(code, Index()).ir, ir.PointerType())
        return Buffer(advance(code, row, _LONG(self.first), INT), self.node.size, self.node.dtype, 1)


class _Worker:
    def __init__(self, function: ir.Function, program: Program, style: Style) -> None:
        self.program, self.style = program, style
        self.place, self.tile, self.queue, self.results, self.handed, self.which, *self.tables = function.args
        self.code = Code(ir.IRBuilder(function.append_basic_block()), style.lanes, style)
        self.workspace = Workspace(self._in_workspace, style.stride)

        inputs = iter(program.advance.scope.inputs)
        self.job = [
            _JobLeaf(self, table, first, next(inputs))
            for table, columns in enumerate(program.tables)
            for first in columns.firsts[:-1]
        ]
        looked_up = program.advance.only_looked_up() if style.lanes > 1 else ()
        self.state = [
            (self.workspace.reserve_in_pieces if node in looked_up else self.lasting)(node.size, node.dtype)
            for node in inputs
        ]
        self.rows = [self.lasting(1, ADDRESS) for _ in program.tables]
        self.number, self.ended = self.lasting(1, INT), self.lasting(1, BOOL)
        self.left = self.lasting(1, INT) if program.chained else None
        """The jobs of the lane's chain that follow its present one."""

    def lasting(self, size: int, dtype: np.dtype) -> Buffer:
        """A buffer that lasts from round to round."""
        if self.style.lanes == 1 and size <= self.style.unroll:
            return on_stack(self.code, size, dtype)
        return self.workspace.reserve(size, dtype)

    def write(self, meet: Callable[[Code], object]) -> None:
        code, builder = self.code, self.code.builder
        top, play, stop = (builder.append_basic_block() for _ in range(3))
        self.number.store(code, Index(), code.constant(_NO_JOB, INT))
        self.ended.store(code, Index(), code.constant(True, BOOL))
        if self.left:
            self.left.store(code, Index(), code.constant(0, INT))
        jobs = self._in_queue(code, JOBS).ir
        builder.branch(top)

        builder.position_at_end(play)  # written first, since it decides what a refill must copy
        with code.region():
            done = emit(self.program.advance, Entries(code), self.workspace, [*self.job, *self.state], self.state)
            assert done is not None
            self.ended.store(code, Index(), done)
        builder.branch(top)

        builder.position_at_end(top)
        meet(code)
        if self.style.stoppable:
            jobs = builder.load_atomic(advance(code, self.queue, _LONG(JOBS), INT), "monotonic", 4, typ=jobs.type)
        self.jobs = Value(code, jobs, INT)
        ended = self.ended.load(code, Index())
        with code.when(code.any(ended)):  # one atomic step serves all the lanes that have ended
            is_free = ended & self.left.load(code, Index()).compare("==", 0) if self.left else ended
            counter, wanted = advance(code, self.queue, _LONG(NEXT), INT), code.how_many(is_free)
            self.next = code.variable(wanted.ir.type)
            builder.store(builder.atomic_rmw("add", counter, wanted.ir, "monotonic"), self.next)
            code.each_lane(ended, self._refill)
        builder.cbranch(code.any(self.number.load(code, Index()) < self.jobs).ir, play, stop)
        builder.position_at_end(stop)
        builder.ret_void()

    def _refill(self, code: Code) -> None:
        ended, program = self.number.load(code, Index()), self.program
        handed = self._handed_on(code, ended) if self.left else None
        with code.when(ended < self.jobs):
            results = _leaves(code, advance(code, self.results, ended.ir, INT, program.results.width), program.results)
            results += _leaves(code, handed, program.tables[0]) if handed else []
            emit(program.finish, Entries(code), self.workspace, [*self._job(code), *self.state], results)

        taken, follows = self._take(code, ended)
        self.number.store(code, Index(), taken)
        with code.when(taken < self.jobs if self.style.lanes == 1 else self.jobs > 0):
            which = advance(code, self.which, taken.intrinsic("smin", self.jobs - 1).ir, INT)
            room = self._in_queue(code, ROOM).ir
            for place, table in enumerate(self.tables):
                number = Buffer(advance(code, which, room, INT, place), 1, INT, 1).load(code, Index())
                width, first = (self._in_queue(code, SPANS + 2 * place + part).resized(ADDRESS) for part in (0, 1))
                row = advance(code, table, (number.resized(ADDRESS) * width + first).ir, INT)
                row = code.builder.select(follows.ir, handed, row) if handed and place == 0 else row
                self.rows[place].store(code, Index(), Value(code, code.builder.ptrtoint(row, _LONG), ADDRESS))
            job = self._job(code)
            for leaf, source in zip(self.job, job, strict=True):
                if leaf.copy:
                    _copy(code, source, leaf.copy)
            emit(self.program.begin, Entries(code), self.workspace, job, self.state)

    def _take(self, code: Code, ended: Value) -> tuple[Value, Value]:
        """The lane's next job, and whether it follows in the chain of the one that has `ended`."""
        drawn = Value(code, code.builder.load(self.next, typ=ir.IntType(32)), INT)
        if not self.left:
            code.builder.store((drawn + 1).ir, self.next)
            return drawn, code.constant(False, BOOL)
        left, chain = self.left.load(code, Index()), self._in_queue(code, CHAIN)
        follows, first = left > 0, drawn.intrinsic("smin", self.jobs.instruction("sdiv", chain)) * chain
        code.builder.store(follows.select(drawn, drawn + 1).ir, self.next)
        self.left.store(code, Index(), follows.select(left - 1, (first < self.jobs).select(chain - 1, 0)))
        return follows.select(ended + 1, first), follows

    def _handed_on(self, code: Code, ended: Value) -> ir.Value:
        assert self.left
        width, chain = self.program.tables[0].width, ended.instruction("sdiv", self._in_queue(code, CHAIN))
        row = advance(code, self.handed, chain.ir, INT, 2 * width)
        return advance(code, row, (self.left.load(code, Index()) & 1).ir, INT, width)

    def _in_queue(self, code: Code, place: int) -> Value:
        return Value(code, code.builder.load(advance(code, self.queue, _LONG(place), INT), typ=ir.IntType(32)), INT)

    def _job(self, code: Code) -> list[Buffer]:
        return [leaf.in_table(code) for leaf in self.job]

    def _in_workspace(self, first_byte: int, dtype: np.dtype) -> ir.Value:
        with self.code.builder.goto_entry_block():
            pointer = self.code.builder.gep(self.tile, [_LONG(first_byte)], source_etype=_BYTE)
            return pointer if self.style.stride == self.style.lanes else advance(self.code, pointer, self.place, dtype)


def _leaves(code: Code, row: ir.Value, columns: Columns) -> list[Buffer]:
    return [
        Buffer(advance(code, row, _LONG(first), INT), leaf.size, leaf.dtype, 1)
        for first, leaf in zip(columns.firsts, columns.leaves, strict=False)
    ]


def _copy(code: Code, source: Buffer, target: Buffer) -> None:
    def write(block: list[Index]) -> None:
        for index in block:
            target.store(code, index, source.load(code, index))

    each_block(code, [source.size], write, code.unroll)
