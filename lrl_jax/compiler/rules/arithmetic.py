"""Elementwise primitives."""

from typing import Any

import numpy as np

from lrl_jax.compiler.elementwise import OPERATIONS
from lrl_jax.compiler.graph import BOOL, FLOAT, Node, Scope, Shape, Unsupported
from lrl_jax.compiler.tracing import RULES, Rule, rule


def _as_it_is(name: str) -> Rule:
    return lambda scope, shape, *operands, **_: scope.map(name, *operands)


RULES.update({name: _as_it_is(name) for name in OPERATIONS})


@rule("copy", "stop_gradient", "optimization_barrier", "device_put", "name", "random_clone")
def unchanged(scope: Scope, shape: Shape, *operands: Node, **_: Any) -> tuple[Node, ...]:
    return operands


@rule("convert_element_type")
def convert(scope: Scope, shape: Shape, operand: Node, *, new_dtype: np.dtype, **_: Any) -> Node:
    return operand if operand.dtype == new_dtype else scope.map("convert", operand, dtype=new_dtype)


@rule("bitcast_convert_type")
def bitcast(scope: Scope, shape: Shape, operand: Node, *, new_dtype: np.dtype) -> Node:
    if shape != operand.shape:
        raise Unsupported("`bitcast_convert_type` between types of different sizes")
    return scope.map("bitcast", operand, dtype=new_dtype)


@rule("add", "add_any")
def add(scope: Scope, shape: Shape, first: Node, second: Node) -> Node:
    """The gradient of a look-up is zeros with a few entries added. Those go straight into what it is added to."""
    for dense, sparse in ((first, second.flat), (second, first.flat)):
        is_sparse = sparse.op == "update" and sparse.detail[1] == "add" and sparse.inputs[0].number == 0
        if is_sparse and dense.size == sparse.size:
            return scope.add("update", [dense.flat, *sparse.inputs[1:]], shape, sparse.dtype, sparse.detail)
    return scope.map("add", first, second)


@rule("div")
def divide(scope: Scope, shape: Shape, dividend: Node, divisor: Node) -> Node:
    """A divisor that many entries share is inverted once, as in XLA."""
    divisor = scope.broadcast(divisor, shape)
    if divisor.dtype == FLOAT and divisor.op == "view" and divisor.inputs[0].size < divisor.size:
        inverse = scope.map("div", 1, divisor.inputs[0])
        return scope.map("mul", dividend, scope.add("view", [inverse.flat], shape, FLOAT, divisor.detail))
    return scope.map("div", dividend, divisor)


@rule("exp")
def exponential(scope: Scope, shape: Shape, power: Node, **_: Any) -> Node:
    """A softmax takes away the largest entry first, so that nothing can overflow."""
    if power.op == "sub" and (top := power.inputs[1].source).op == "reduce" and top.size == 1:
        is_own_largest = top.detail[0] == "max" and top.inputs[0].flat is power.inputs[0].flat
        return scope.map("exp_short_of_overflow" if is_own_largest else "exp", power)
    return scope.map("exp", power)


@rule("mul")
def multiply(scope: Scope, shape: Shape, first: Node, second: Node, *, out_dtype: np.dtype | None = None) -> Node:
    operands = (convert(scope, shape, node, new_dtype=out_dtype or node.dtype) for node in (first, second))
    return scope.map("mul", *operands)


@rule("rem")
def remainder(scope: Scope, shape: Shape, dividend: Node, divisor: Node) -> Node:
    if divisor.dtype == FLOAT:
        raise Unsupported("the primitive `rem` on floats")
    return scope.map("rem", dividend, divisor)


@rule("select_n")
def select(scope: Scope, shape: Shape, which: Node, *cases: Node) -> Node:
    chosen = cases[0]
    for number, case in enumerate(cases[1:], 1):
        chosen = scope.map("select", which if which.dtype == BOOL else scope.map("ge", which, number), case, chosen)
    return chosen


@rule("clamp")
def clamp(scope: Scope, shape: Shape, lowest: Node | int, operand: Node, highest: Node | int) -> Node:
    return scope.map("min", scope.map("max", operand, lowest), highest)


@rule("round")
def round_to_whole(scope: Scope, shape: Shape, operand: Node, *, rounding_method: int) -> Node:
    return scope.map(("round_away", "round_even")[rounding_method], operand)


@rule("square")
def square(scope: Scope, shape: Shape, operand: Node) -> Node:
    return scope.map("mul", operand, operand)


@rule("one_minus_square")
def one_minus_square(scope: Scope, shape: Shape, operand: Node) -> Node:
    return scope.map("mul", scope.map("add", 1, operand), scope.map("sub", 1, operand))


@rule("integer_pow")
def integer_power(scope: Scope, shape: Shape, operand: Node, *, y: int) -> Node:
    if y < 0:
        return scope.map("div", 1, integer_power(scope, shape, operand, y=-y))
    if y < 2:
        return operand if y else scope.constant(np.ones(shape, operand.dtype))
    even = square(scope, shape, integer_power(scope, shape, operand, y=y // 2))
    return scope.map("mul", even, operand) if y % 2 else even


@rule("pow")
def power(scope: Scope, shape: Shape, base: Node, exponent: Node) -> Node:
    return scope.map("pow", base, convert(scope, shape, exponent, new_dtype=FLOAT))
