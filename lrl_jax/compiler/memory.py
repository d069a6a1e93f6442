"""Where arrays live: a tile's buffers, rows of the caller's tables, and constants."""

import collections
import dataclasses
import hashlib
from collections.abc import Callable, Sequence

import numpy as np
from llvmlite import ir

from lrl_jax.compiler.addresses import QUAD, advance, gather, gather_by_quads, narrowed, stored_as
from lrl_jax.compiler.flow import Code
from lrl_jax.compiler.graph import BOOL, INT
from lrl_jax.compiler.index import Index
from lrl_jax.compiler.values import Value, literal, scalar_type

_FEW = 16  # up to this many entries, trying each is quicker than an address for each lane
_LONG = ir.IntType(64)


@dataclasses.dataclass(eq=False)
class Buffer:
    """An array in each lane. The lanes' copies of one entry lie side by side, and entries lie `stride` apart."""

    pointer: ir.Value
    size: int
    dtype: np.dtype
    stride: int
    depth: int = 0
    """How many masks were in force when it was made."""
    apart: int = 0
    """If each lane's copy lies in one piece instead, the entries from one lane's to the next."""

    def load(self, code: Code, index: Index) -> Value:
        if self.apart and code.width > 1:
            return gather_by_quads(code, self.pointer, self.apart, index, self.dtype)
        if self.size <= _FEW and index.terms and (index.varies or self.stride == 1):
            return _pick([self.load(code, Index(entry)) for entry in range(self.size)], index.value(code))
        if index.varies:
            return gather(code, self.pointer, index, self.dtype, self.stride, apart=1)
        kind = code.type(stored_as(self.dtype))
        return narrowed(code, code.builder.load(self._address(code, index), typ=kind, align=4), self.dtype)

    def store(self, code: Code, index: Index, value: Value) -> None:
        if self.apart and code.width > 1:
            self.update(code, [index], [value], code.constant(True, BOOL), lambda old, new: new)
            return
        if code.mask is not None and self.depth < code.depth:
            value = code.mask.select(value, self.load(code, index))
        stored = value if value.dtype.itemsize >= 4 else value.resized(INT)
        vector, address = stored.spread(), self._address(code, index)
        written = code.builder.store(vector, address, align=4)
        if code.style.plain_stores and code.width > 1 and not isinstance(self.pointer, ir.AllocaInstr):
            operands = f"{vector.type} {vector.get_reference()}, ptr {address.get_reference()}"
            written.descr = lambda text: text.append(f"store volatile {operands}, align 4")

    def update(
        self, code: Code, indexes: Sequence[Index], values: Sequence[Value], wanted: Value, join: Callable[..., Value]
    ) -> None:
        """Write `join(old, value)` where `wanted`. The indexes differ only in their offsets."""

        def write(code: Code, index: Index, value: Value, wanted: Value) -> None:
            old = self.load(code, index)
            self.store(code, index, wanted.select(join(old, value), old))

        first = indexes[0]
        if self.size <= _FEW and first.terms and (first.varies or self.stride == 1):
            for index, value in zip(indexes, values, strict=True):
                for entry in range(self.size):
                    write(code, Index(entry), value, wanted & index.value(code).compare("==", entry))
        elif first.varies or (self.apart and code.width > 1):
            corner, held = hold(code, [Index(0, first.terms).value(code)]), hold(code, values)

            def one_lane(lane: Code) -> None:
                own = Index.of(corner.load(lane, Index()))
                for entry, index in enumerate(indexes):
                    write(lane, own.plus(Index(index.offset)), held.load(lane, Index(entry)), lane.constant(True, BOOL))

            code.each_lane(code.masked(wanted), one_lane)
        else:
            for index, value in zip(indexes, values, strict=True):
                write(code, index, value, wanted)

    def _address(self, code: Code, index: Index) -> ir.Value:
        def corner() -> ir.Value:
            pointer = self.pointer
            if code.lane is not None and (self.stride > 1 or self.apart):
                pointer = advance(code, pointer, code.lane, self.dtype, self.apart or 1)
            if index.terms:
                pointer = advance(code, pointer, Index(0, index.terms).value(code).ir, self.dtype, self.stride)
            return pointer

        return advance(code, code.once((self, index.terms), corner), _LONG(index.offset), self.dtype, self.stride)


class Constant:
    """An array that all lanes share."""

    def __init__(self, entries: np.ndarray) -> None:
        self.entries = entries

    def load(self, code: Code, index: Index) -> Value:
        dtype, module = self.entries.dtype, code.builder.module
        if not index.terms:
            return code.constant(self.entries[index.offset], dtype)
        if index.varies and len(self.entries) <= _FEW:
            return _pick([code.constant(entry, dtype) for entry in self.entries], index.value(code))
        stored = self.entries.astype(stored_as(dtype))
        name = f"{stored.dtype}_{hashlib.sha256(stored).hexdigest()[:16]}"
        if name not in module.globals:
            kind = ir.ArrayType(scalar_type(stored.dtype), len(stored))
            table = ir.GlobalVariable(module, kind, name)
            table.type, table.linkage, table.global_constant = ir.PointerType(), "private", True
            table.initializer = ir.Constant(kind, list(map(literal, stored)))
        if index.varies:
            return gather(code, module.globals[name], index, dtype)
        address = advance(code, module.globals[name], index.value(code).ir, dtype)
        return narrowed(code, code.builder.load(address, typ=scalar_type(stored.dtype)), dtype)


class Workspace:
    """Hands out buffers: small ones on the stack, and others in a block of memory that the caller provides."""

    def __init__(self, pointer: Callable[[int, np.dtype], ir.Value], stride: int) -> None:
        self.bytes_per_lane, self._pointer, self._stride = 0, pointer, stride
        self._spare: dict[tuple[int, np.dtype], list[Buffer]] = collections.defaultdict(list)

    def take(self, code: Code, size: int, dtype: np.dtype) -> Buffer:
        """A buffer to be given back."""
        if size <= code.unroll:
            return on_stack(code, size, dtype)
        spare = self._spare[size, dtype]
        return dataclasses.replace(spare.pop() if spare else self.reserve(size, dtype), depth=code.depth)

    def give_back(self, code: Code, buffer: Buffer) -> None:
        if buffer.size > code.unroll:
            self._spare[buffer.size, buffer.dtype].append(buffer)

    def reserve(self, size: int, dtype: np.dtype) -> Buffer:
        """A buffer of its own, which one-lane code can reach too."""
        itemsize = stored_as(dtype).itemsize
        first = -(-self.bytes_per_lane // itemsize) * itemsize
        self.bytes_per_lane = first + size * itemsize
        return Buffer(self._pointer(first * self._stride, dtype), size, dtype, self._stride)

    def reserve_in_pieces(self, size: int, dtype: np.dtype) -> Buffer:
        """The same for an array that is only looked up: a row of it is then a few loads, from one cache line."""
        apart = -(-size // QUAD) * QUAD + QUAD  # the last quad may reach past the end
        return Buffer(self.reserve(apart, dtype).pointer, size, dtype, 1, apart=apart)


def on_stack(code: Code, size: int, dtype: np.dtype) -> Buffer:
    room = code.variable(code.type(stored_as(dtype)), max(size, 1), min(64, code.width * stored_as(dtype).itemsize))
    return Buffer(room, size, dtype, code.width, code.depth)


def hold(code: Code, values: Sequence[Value]) -> Buffer:
    """The values in memory, where one-lane code can pick its own."""
    held = on_stack(code, len(values), values[0].dtype)
    for entry, value in enumerate(values):
        held.store(code, Index(entry), value)
    return held


def _pick(values: list[Value], number: Value) -> Value:
    """`values[number]`, halving the choice with each bit."""
    bit = 1
    while len(values) > 1:
        is_set = (number & bit).compare("!=", 0)
        pairs = zip(values[::2], values[1::2], strict=False)
        values, bit = [is_set.select(odd, even) for even, odd in pairs] + values[len(values) // 2 * 2 :], 2 * bit
    return values[0]
