"""Operators on each element by itself, and those that make a tensor from nothing."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._hlo import Number, Value, is_float
from .._table import DTYPES, TYPES, Call, rule

Operand = Value | Number


def operands(call: Call, *given: Operand, type: str = "") -> list[Value]:
    """With one shape and type. PyTorch keeps a Python number as an f32 beside narrower floats."""
    type = type or call.type
    numbers = [x for x in given if not isinstance(x, Value)]
    if type in ("f16", "bf16") and any(
            torch.tensor(x, dtype=DTYPES[type]).item() != x for x in numbers):
        type = "f32"
    return call.builder.alike(*(x.to(type) if isinstance(x, Value)
                                else call.builder.full(type, (), x) for x in given))


def _common_type(*given: Operand) -> str:
    a, b = (torch.empty((1,) * min(x.rank, 1), dtype=DTYPES[x.type]) if isinstance(x, Value) else x
            for x in given)
    return TYPES[torch.result_type(a, b)]


def _plain(opcode: str, call: Call, *given: Operand) -> Value:
    first, *others = operands(call, *given)
    return first.apply(opcode, *others)


def _rounding(opcode: str, call: Call, x: Value) -> Value:
    return x.apply(opcode) if is_float(x.type) else x


def _comparison(direction: str, call: Call, a: Operand, b: Operand) -> Value:
    type = _common_type(a, b)
    left, right = (x.to(type) if isinstance(x, Value) else call.builder.full(type, (), x)
                   for x in (a, b))
    return left.apply(direction, right)


def _each(translate: Callable[..., Value], **opcodes: str) -> None:
    for name, opcode in opcodes.items():
        rule(name)(functools.partial(translate, opcode))


_each(_plain, **{name: name for name in (
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cosh", "erf", "exp2", "log",
    "log2", "maximum", "minimum", "rsqrt", "sinh", "sqrt", "tan", "tanh")})
_each(_plain, cos="cosine", sin="sine", exp="exponential", expm1="exponential-minus-one",
      log1p="log-plus-one", neg="negate", sigmoid="logistic", mul="multiply", fmod="remainder",
      bitwise_and="and", bitwise_or="or", bitwise_xor="xor", bitwise_not="not", logical_and="and",
      logical_or="or", logical_xor="xor", logical_not="not", bitwise_left_shift="shift-left",
      __lshift__="shift-left")
_each(_rounding, ceil="ceil", floor="floor", round="round-nearest-even")
_each(_comparison, eq="EQ", ne="NE", lt="LT", le="LE", gt="GT", ge="GE")


@rule("abs")
def _abs(call: Call, x: Value) -> Value:
    return x if x.type[0] in "up" else x.apply("abs")


@rule("sign")
def _sign(call: Call, x: Value) -> Value:
    return x.apply("NE", 0) if x.type[0] in "up" else x.apply("NE", x).select(0, x.apply("sign"))


@rule("trunc")
def _trunc(call: Call, x: Value) -> Value:
    return x.apply("LT", 0).select(x.apply("ceil"), x.apply("floor")) if is_float(x.type) else x


@rule("bitwise_right_shift", "__rshift__")
def _shift_right(call: Call, a: Operand, b: Operand) -> Value:
    opcode = "shift-right-logical" if call.type[0] == "u" else "shift-right-arithmetic"
    return _plain(opcode, call, a, b)


@rule("add")
def _add(call: Call, a: Operand, b: Operand, alpha: Number = 1) -> Value:
    return _plain("add", call, a, b if alpha == 1 else _plain("multiply", call, b, alpha))


@rule("sub")
def _subtract(call: Call, a: Operand, b: Operand, alpha: Number = 1) -> Value:
    return _plain("subtract", call, a, b if alpha == 1 else _plain("multiply", call, b, alpha))


def _floored(a: Value, b: Value) -> tuple[Value, Value]:
    """The truncating remainder, and where Python's differs from it."""
    rest = a.apply("remainder", b)
    return rest, rest.apply("NE", 0).apply("and", rest.apply("LT", 0).apply("NE", b.apply("LT", 0)))


@rule("remainder")
def _remainder(call: Call, dividend: Operand, divisor: Operand) -> Value:
    a, b = operands(call, dividend, divisor)
    rest, differs = _floored(a, b)
    return differs.select(rest + b, rest)


@rule("div")
def _divide(call: Call, dividend: Operand, divisor: Operand,
            rounding_mode: str | None = None) -> Value:
    a, b = operands(call, dividend, divisor)
    if rounding_mode != "floor":
        return a / b if rounding_mode is None else _trunc(call, a / b)
    rest, differs = _floored(a, b)
    if not is_float(a.type):
        return differs.select(a / b - 1, a / b)
    whole = ((a - rest) / b).apply("round-nearest-even")
    return b.apply("EQ", 0).select(a / b, differs.select(whole - 1, whole))


@rule("pow")
def _power(call: Call, base: Operand, exponent: Operand) -> Value:
    if isinstance(base, Value) and not isinstance(exponent, Value):
        x = base.to(call.type)
        if exponent in (2, 3):
            return x * x if exponent == 2 else x * x * x
        if exponent in (0.5, -0.5):
            return x.apply("sqrt" if exponent == 0.5 else "rsqrt")
    return _plain("power", call, base, exponent)


@rule("reciprocal")
def _reciprocal(call: Call, x: Value) -> Value:
    return _plain("divide", call, 1, x)


@rule("log10")
def _log10(call: Call, x: Value) -> Value:
    return x.to(call.type).widened().apply("log") / math.log(10)


@rule("isnan")
def _is_nan(call: Call, x: Value) -> Value:
    return x.apply("NE", x)


@rule("isinf")
def _is_infinite(call: Call, x: Value) -> Value:
    return x.apply("abs").apply("EQ", math.inf) if is_float(x.type) else x.apply("NE", x)


@rule("where")
def _where(call: Call, condition: Value, a: Operand, b: Operand) -> Value:
    on_true, on_false = (x.to(call.type) if isinstance(x, Value)
                         else call.builder.full(call.type, (), x) for x in (a, b))
    return condition.to("pred").select(on_true, on_false)


@rule("clamp")
def _clamp(call: Call, x: Value, min: Operand | None = None, max: Operand | None = None) -> Value:
    for opcode, bound in (("maximum", min), ("minimum", max)):
        if bound is not None:
            limit = bound.to(call.type) if isinstance(bound, Value) else bound
            x = x.to(call.type).apply(opcode, limit)
    return x


@rule("hardtanh")
def _hardtanh(call: Call, x: Value, min_val: Number = -1, max_val: Number = 1) -> Value:
    return _clamp(call, x, min_val, max_val)


@rule("relu")
def _relu(call: Call, x: Value) -> Value:
    return x.apply("maximum", 0)


@rule("silu")
def _silu(call: Call, x: Value) -> Value:
    return x * x.apply("logistic")


@rule("gelu")
def _gelu(call: Call, x: Value, approximate: str = "none") -> Value:
    x = x.widened()
    if approximate == "none":
        return x * (((x * math.sqrt(0.5)).apply("erf") + 1) * 0.5)
    return x * ((((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)).apply("tanh") + 1) * 0.5)


@rule("full")
def _full(call: Call, size: Sequence[int], fill_value: Number) -> Value:
    return call.builder.full(call.type, size, fill_value)


@rule("full_like", "fill")
def _full_like(call: Call, x: Value, fill_value: Operand) -> Value:
    if isinstance(fill_value, Value):
        return fill_value.expand(x.dims)
    return _full(call, x.dims, fill_value)


@rule("scalar_tensor")
def _scalar(call: Call, number: Number) -> Value:
    return _full(call, (), number)


@rule("empty", "empty_strided", "empty_permuted")
def _empty(call: Call, size: Sequence[int], *arrangement: Any) -> Value:
    return _full(call, size, 0)


@rule("arange")
def _arange(call: Call, *bounds: float, step: float = 1) -> Value:
    start, end, step = ((0, *bounds) if len(bounds) == 1 else bounds)[:2] + (bounds[2:] or (step,))
    count = call.builder.iota(call.type, [max(math.ceil((end - start) / step), 0)], 0)
    return count if (start, step) == (0, 1) else count.widened() * step + start


@rule("prims::iota")
def _iota(call: Call, length: int, start: int, step: int) -> Value:
    return _arange(call, start, start + length * step, step)


def _random(distribution: str, call: Call, size: Sequence[int] | Value) -> Value:
    ends = [call.builder.full("f32", (), number) for number in (0, 1)]
    dims = size.dims if isinstance(size, Value) else size
    return call.builder.add("rng", "f32", dims, ends, distribution=distribution)


_each(_random, rand="rng_uniform", rand_like="rng_uniform", randn="rng_normal",
      randn_like="rng_normal")


@rule("native_dropout")
def _dropout(call: Call, x: Value, p: float, train: bool | None) -> list[Value]:
    if train is False or p == 0:
        return [x, call.builder.full("pred", x.dims, True)]
    kept = _random("rng_uniform", call, x).apply("GE", p)
    return [kept.select(x.widened() * (1 / (1 - p) if p < 1 else 0), 0), kept]
