"""Each elementwise operation of the graph, with XLA's result wherever LLVM would leave it undefined."""

import functools
import math
import operator
from collections.abc import Callable

import numpy as np
from llvmlite import ir

from lrl_jax.compiler import elementary
from lrl_jax.compiler.graph import BOOL, FLOAT, INT, KEY, WORD
from lrl_jax.compiler.values import Value
from lrl_jax.core.randomness import encipher


def apply(op: str, dtype: np.dtype, *operands: Value) -> Value:
    if op == "convert":
        return _convert(operands[0], dtype)
    if op == "bitcast":
        return operands[0].bits_as(dtype)
    return (OPERATIONS.get(op) or _INTERNAL[op])(*operands)


def _convert(x: Value, dtype: np.dtype) -> Value:
    if dtype == BOOL:
        return x.compare("!=", 0)
    if x.dtype == BOOL and dtype == FLOAT:
        return x.select(x.lanes.constant(1, FLOAT), 0)
    if dtype == FLOAT:
        return x.cast("sitofp" if x.dtype.kind == "i" else "uitofp", dtype)
    if x.dtype != FLOAT:
        return x.resized(dtype)
    limits = np.iinfo(dtype)
    whole = x.cast("fptosi" if dtype.kind == "i" else "fptoui", dtype)
    whole = x.compare(">=", limits.max).select(limits.max, whole)
    return (x > limits.min).select(whole, (x < 0).select(whole.like(limits.min), 0))


def _extreme(relation: str, a: Value, b: Value) -> Value:
    """NaN wins. A constant goes first, where it needs no test."""
    if b.number is not None:
        a, b = b, a
    if a.dtype.kind in "iu":
        return a.intrinsic(f"{'s' if a.dtype.kind == 'i' else 'u'}{'max' if relation == '>' else 'min'}", b)
    winner = a.compare(relation, b).select(a, b)
    return a.compare("!=", a).select(a, winner) if a.dtype == FLOAT else winner


def _divide(a: Value, b: Value) -> Value:
    return a / b if a.dtype == FLOAT else b.compare("==", 0).select(-1, a / _harmless(a, b))


def _remainder(a: Value, b: Value) -> Value:
    return b.compare("==", 0).select(a, a % _harmless(a, b))


def _harmless(dividend: Value, divisor: Value) -> Value:
    """1 in place of a divisor that would trap."""
    traps = divisor.compare("==", 0)
    if divisor.dtype.kind == "i":
        traps |= dividend.compare("==", np.iinfo(divisor.dtype).min) & divisor.compare("==", -1)
    return traps.select(1, divisor)


def _shift(instruction: str, x: Value, distance: Value) -> Value:
    last = 8 * x.dtype.itemsize - 1
    if distance.number is not None and 0 <= distance.number <= last:
        return x.instruction(instruction, distance)
    if instruction == "ashr":
        return x.instruction(instruction, distance.intrinsic("umin", last))
    return (distance.bits_as(f"u{x.dtype.itemsize}") > last).select(0, x.instruction(instruction, distance))


def _sign(x: Value) -> Value:
    return (x > 0).select(1, (x < 0).select(-1, x))


def _next_after(x: Value, toward: Value) -> Value:
    moved = (x.bits_as(INT) + ((x < toward) ^ (x > 0)).select(x.lanes.constant(-1, INT), 1)).bits_as(FLOAT)
    moved = x.compare("==", 0).select(x.like(2.0**-149).intrinsic("copysign", toward), moved)
    return ((x < toward) | (x > toward)).select(moved, x.compare("!=", x).select(x, toward))


def _in_total_order(relation: str, a: Value, b: Value) -> Value:
    if a.dtype == FLOAT:
        a, b = (bits ^ ((bits >> 31) & 0x7FFFFFFF) for bits in (a.bits_as(INT), b.bits_as(INT)))
    return a.compare(relation, b)


def _relation(symbol: str) -> Callable[[Value, Value], Value]:
    return lambda a, b: a.compare(symbol, b)


def _intrinsic(name: str) -> Callable[[Value], Value]:
    return lambda x: x.intrinsic(name)


def _join_words(first: Value, second: Value) -> Value:
    return first.resized(KEY) << 32 | second.resized(KEY)


def _threefry(key: Value, first: Value, second: Value) -> Value:
    return _join_words(*encipher((key >> 32).resized(WORD), key.resized(WORD), first, second))


def _one_nan(x: Value) -> Value:
    """Processors differ in the bits that they give a NaN."""
    return x.compare("!=", x).select(int(np.float32(math.nan).view(INT)), x.bits_as(INT)).bits_as(FLOAT)


OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divide,
    "rem": _remainder,
    "neg": operator.neg,
    "abs": abs,
    "sign": _sign,
    "max": functools.partial(_extreme, ">"),
    "min": functools.partial(_extreme, "<"),
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "shift_left": functools.partial(_shift, "shl"),
    "shift_right_logical": functools.partial(_shift, "lshr"),
    "shift_right_arithmetic": functools.partial(_shift, "ashr"),
    "population_count": _intrinsic("ctpop"),
    "clz": lambda x: x.intrinsic("ctlz", flags=(ir.IntType(1)(0),)),
    "eq": _relation("=="),
    "ne": _relation("!="),
    "lt": _relation("<"),
    "le": _relation("<="),
    "gt": _relation(">"),
    "ge": _relation(">="),
    "lt_to": functools.partial(_in_total_order, "<"),
    "le_to": functools.partial(_in_total_order, "<="),
    "is_finite": lambda x: abs(x) < math.inf,
    "floor": _intrinsic("floor"),
    "ceil": _intrinsic("ceil"),
    "nextafter": _next_after,
    "sqrt": _intrinsic("sqrt"),
    "rsqrt": lambda x: 1 / x.intrinsic("sqrt"),
    "exp": elementary.exp,
    "exp2": lambda x: elementary.exp(x * math.log(2)),
    "expm1": elementary.expm1,
    "log": elementary.log,
    "log1p": elementary.log1p,
    "logistic": lambda x: 1 / (elementary.exp(-x) + 1),
    "tanh": elementary.tanh,
    "pow": elementary.power,
    "erf": elementary.erf,
    "erfc": elementary.erfc,
    "erf_inv": elementary.erf_inv,
    "sin": elementary.sine,
    "cos": functools.partial(elementary.sine, half_turns=0.5),
}
"""Those that are JAX's primitives too."""

_INTERNAL: dict[str, Callable[..., Value]] = {
    "copy": lambda x: x,
    "select": Value.select,
    "exp_short_of_overflow": elementary.exp_short_of_overflow,
    "ordered_max": lambda a, b: (a > b).select(a, b),
    "ordered_min": lambda a, b: (a < b).select(a, b),
    "fma": Value.fma,
    "product_minus": lambda a, b, c: a.fma(b, -c),
    "minus_product": lambda a, b, c: (-a).fma(b, c),
    "round_even": _intrinsic("roundeven"),
    "round_away": _intrinsic("round"),
    "join_words": _join_words,
    "first_word": lambda key: (key >> 32).resized(WORD),
    "second_word": lambda key: key.resized(WORD),
    "threefry": _threefry,
    "one_nan": _one_nan,
}
