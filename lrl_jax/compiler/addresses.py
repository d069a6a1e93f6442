"""Addresses of entries, and reading a different one in each lane."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from lrl_jax.compiler.flow import Code
from lrl_jax.compiler.graph import BOOL, INT
from lrl_jax.compiler.index import Index
from lrl_jax.compiler.values import Spelled, Value, scalar_type

ADDRESS = np.dtype(np.int64)
QUAD = 4
"""Entries that any processor loads at once."""

_LONG = ir.IntType(64)


class Rows(NamedTuple):
    """Where the lanes keep the addresses of their own arrays, side by side."""

    addresses: ir.Value


def stored_as(dtype: np.dtype) -> np.dtype:
    return dtype if dtype.itemsize >= 4 else INT


def narrowed(code: Code, loaded: ir.Value, dtype: np.dtype) -> Value:
    value = Value(code, loaded, stored_as(dtype))
    return value.compare("!=", 0) if dtype == BOOL else value if dtype.itemsize >= 4 else value.resized(dtype)


def advance(code: Code, pointer: ir.Value, entries: ir.Value, dtype: np.dtype, stride: int = 1) -> ir.Value:
    """LLVM widens `entries` to 64 bits before it multiplies, so no offset overflows."""
    if isinstance(entries, ir.Constant) and entries.constant == 0:
        return pointer
    return code.builder.gep(pointer, [entries], source_etype=ir.ArrayType(scalar_type(stored_as(dtype)), stride))


def gather(code: Code, first: ir.Value | Rows, index: Index, dtype: np.dtype, stride: int = 1, apart: int = 0) -> Value:
    """Each lane's own entry. Single loads beat processors' gathers.

    The lanes' arrays begin `apart` entries from each other, unless they have `Rows` of their own.
    """
    found, kind = Spelled(code.type(stored_as(dtype)), "poison"), scalar_type(stored_as(dtype))
    for lane, corner in enumerate(_corners(code, first, apart, index, dtype, stride)):
        entry = code.builder.load(advance(code, corner, _LONG(index.offset), dtype, stride), typ=kind, align=4)
        found = code.builder.insert_element(found, entry, _LONG(lane))
    return narrowed(code, found, dtype)


def gather_by_quads(code: Code, first: ir.Value, apart: int, index: Index, dtype: np.dtype) -> Value:
    """The same where a lane's entries are neighbours. One load and a transposition serve four of them."""
    if code.width % QUAD:
        return gather(code, first, index, dtype, apart=apart)
    quad, place = divmod(index.offset, QUAD)

    def transposed() -> list[ir.Value]:
        kind, corners = ir.VectorType(scalar_type(stored_as(dtype)), QUAD), _corners(code, first, apart, index, dtype)
        quads = [code.builder.load(advance(code, at, _LONG(quad), dtype, QUAD), typ=kind, align=4) for at in corners]
        a, b, c, d = (_end_to_end(code, quads[lane::QUAD]) for lane in range(QUAD))
        halves = [(_mix(code, a, b, half), _mix(code, c, d, half)) for half in ((0, 4, 1, 5), (2, 6, 3, 7))]
        return [_mix(code, *half, pairs) for half in halves for pairs in ((0, 1, 4, 5), (2, 3, 6, 7))]

    return narrowed(code, code.once((first, index.terms, quad), transposed)[place], dtype)


def _corners(
    code: Code, first: ir.Value | Rows, apart: int, index: Index, dtype: np.dtype, stride: int = 1
) -> list[ir.Value]:
    """For each lane, the address of the index less its offset."""

    def address(held: ir.Value, lane: int) -> ir.Value:
        own = _read_back(code, first.addresses, lane, ir.PointerType()) if isinstance(first, Rows) else first
        moved = advance(code, own, _read_back(code, held, lane, scalar_type(INT)), dtype, stride)
        return advance(code, moved, _LONG(lane * apart), dtype)

    def addresses() -> list[ir.Value]:
        """Through memory. LLVM would rather pick the numbers out of a vector register, which is slower."""
        code.builder.store(Index(0, index.terms).value(code).spread(), held := code.variable(code.type(INT), align=64))
        return [address(held, lane) for lane in range(code.width)]

    return code.once((first, index.terms), addresses)


def _read_back(code: Code, held: ir.Value, lane: int, kind: ir.Type) -> ir.Value:
    """A load that LLVM must leave as it is, and where it is."""
    address = code.builder.gep(held, [_LONG(lane)], source_etype=kind)
    loaded = code.builder.load(address, typ=kind)
    loaded.descr = lambda text: text.append(f"load volatile {kind}, ptr {address.get_reference()}")
    return loaded


def _end_to_end(code: Code, vectors: Sequence[ir.Value]) -> ir.Value:
    if len(vectors) == 1:
        return vectors[0]
    low, high = (_end_to_end(code, part) for part in (vectors[: len(vectors) // 2], vectors[len(vectors) // 2 :]))
    return _shuffle(code, low, high, range(2 * low.type.count))


def _mix(code: Code, a: ir.Value, b: ir.Value, picks: Sequence[int]) -> ir.Value:
    """The same `picks` from every quad of `a` and the one beside it in `b`, which counts on from 4."""
    starts = range(0, code.width, QUAD)
    return _shuffle(code, a, b, [start + pick % QUAD + pick // QUAD * code.width for start in starts for pick in picks])


def _shuffle(code: Code, a: ir.Value, b: ir.Value, picks: Sequence[int]) -> ir.Value:
    return code.builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(scalar_type(INT), len(picks)), list(picks)))
