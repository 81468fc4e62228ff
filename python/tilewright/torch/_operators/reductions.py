"""Operators that combine the elements along some dimensions: sums, norms and orderings."""

import functools
import math
from collections.abc import Sequence

from .._hlo import Value, braced, extremes, is_float
from .._table import Call, axes, axis, rule

Along = int | Sequence[int] | None


def _reduce(opcode: str, call: Call, x: Value, dim: Along = None, keepdim: bool = False) -> Value:
    if opcode in ("and", "or"):
        return x.to("pred").reduce(opcode, [] if dim == [] else axes(x, dim), keepdim)
    x = x.to(call.type)
    terms = x.widened() if opcode in ("add", "multiply") else x
    return terms.reduce(opcode, axes(x, dim), keepdim)


for _name, _opcode in {"sum": "add", "prims::sum": "add", "prod": "multiply", "amax": "maximum",
                       "amin": "minimum", "any": "or", "all": "and"}.items():
    rule(_name)(functools.partial(_reduce, _opcode))


def _average(x: Value, dims: Sequence[int], keep: bool, correction: float = 0) -> Value:
    count = math.prod(x.dims[d] for d in dims)
    return x.widened().reduce("add", dims, keep) / max(count - correction, 0)


@rule("mean")
def _mean(call: Call, x: Value, dim: Along = None, keepdim: bool = False) -> Value:
    return _average(x.to(call.type), axes(x, dim), keepdim)


@rule("var_mean")
def _variance_and_mean(call: Call, x: Value, dim: Along = None, correction: float | None = None,
                       keepdim: bool = False) -> list[Value]:
    mean = _average(x, axes(x, dim), True)
    centred = x.widened() - mean
    variance = _average(centred * centred, axes(x, dim), keepdim,
                        1 if correction is None else correction)
    return [variance, mean.reshape(variance.dims)]


@rule("var", "prims::var")
def _variance(call: Call, x: Value, dim: Along = None, correction: float | None = None,
              keepdim: bool = False) -> Value:
    return _variance_and_mean(call, x, dim, correction, keepdim)[0]


def first_extreme(greatest: bool, value: Value, place: Value, other: Value,
                  its_place: Value) -> list[Value]:
    """Of two elements, the first NaN, or else the first that is the greatest or the least."""
    wins = value.apply("GT" if greatest else "LT", other).apply("or", value.apply("NE", value))
    is_first = value.apply("EQ", other).apply("and", place.apply("LT", its_place))
    return [wins.select(value, other), wins.apply("or", is_first).select(place, its_place)]


def _place_of_extreme(greatest: bool, call: Call, x: Value, dim: int | None = None,
                      keepdim: bool = False) -> Value:
    dims = tuple(1 if d in axes(x, dim) else n for d, n in enumerate(x.dims))
    if dim is None or x.rank == 0:
        x, dim = x.reshape([math.prod(x.dims)]), 0
    builder = call.builder
    kept = tuple(n for d, n in enumerate(x.dims) if d != axis(x, dim))
    _, place = builder.add_tuple(
        "reduce", [(x.type, kept), ("s32", kept)],
        [x, builder.iota("s32", x.dims, axis(x, dim)),
         builder.full(x.type, (), extremes(x.type)[not greatest]), builder.full("s32", (), 0)],
        dimensions=braced([axis(x, dim)]),
        to_apply=builder.formula(f"first_{'greatest' if greatest else 'least'}",
                                 [x.type, "s32"] * 2, functools.partial(first_extreme, greatest)))
    return place.reshape(dims) if keepdim else place


def _extreme(greatest: bool, call: Call, x: Value, dim: int | None = None,
             keepdim: bool = False) -> Value | list[Value]:
    value = x.reduce("maximum" if greatest else "minimum", axes(x, dim), keepdim)
    return value if dim is None else [value, _place_of_extreme(greatest, call, x, dim, keepdim)]


for _name, _greatest in (("max", True), ("min", False)):
    rule(_name)(functools.partial(_extreme, _greatest))
    rule(f"arg{_name}")(functools.partial(_place_of_extreme, _greatest))


def running(opcode: str, call: Call, x: Value, dim: int) -> Value:
    x = x.to(call.type).widened()
    if math.prod(x.dims) <= 1:
        return x
    sizes = [n if d == axis(x, dim) else 1 for d, n in enumerate(x.dims)]
    window = f"size={'x'.join(map(str, sizes))} pad={'x'.join(f'{n - 1}_0' for n in sizes)}"
    initial = call.builder.full(x.type, (), opcode == "multiply")
    return call.builder.add("reduce-window", x.type, x.dims, [x, initial], window=braced([window]),
                            to_apply=call.builder.combiner(opcode, x.type))


rule("cumsum")(functools.partial(running, "add"))
rule("cumprod")(functools.partial(running, "multiply"))


@rule("sort")
def _sort(call: Call, x: Value, dim: int = -1, descending: bool = False,
          stable: bool | None = None) -> list[Value]:
    def precedes(a: Value, b: Value, *places: Value) -> list[Value]:
        a, b = (b, a) if descending else (a, b)
        less = a.apply("LT", b)
        # A NaN is the greatest.
        return [less.apply("or", a.apply("EQ", a).apply("and", b.apply("NE", b)))
                if is_float(a.type) else less]

    if x.rank == 0:
        return [x, call.builder.full("s32", (), 0)]
    order = call.builder.formula("descending" if descending else "ascending",
                                 [x.type, x.type, "s32", "s32"], precedes)
    return call.builder.add_tuple("sort", [(x.type, x.dims), ("s32", x.dims)],
                                  [x, call.builder.iota("s32", x.dims, axis(x, dim))],
                                  dimensions=braced([axis(x, dim)]), is_stable="true",
                                  to_apply=order)


@rule("topk")
def _top(call: Call, x: Value, k: int, dim: int = -1, largest: bool = True,
         sorted: bool = True) -> list[Value]:
    order = list(range(x.rank))
    order[dim], order[-1] = order[-1], order[dim]
    rows = x.transpose(order)
    dims = (*rows.dims[:-1], k)
    results = call.builder.add_tuple("topk", [(x.type, dims), ("s32", dims)], [rows], k=k,
                                     largest=str(largest).lower())
    return [result.transpose(order) for result in results]


def softmax(x: Value, dim: int) -> Value:
    weights = (x - x.reduce("maximum", axes(x, dim), True)).apply("exponential")
    return weights / weights.reduce("add", axes(x, dim), True)


@rule("_softmax")
def _softmax(call: Call, x: Value, dim: int, half_to_float: bool) -> Value:
    return softmax(x.widened(), dim)


@rule("_log_softmax")
def _log_softmax(call: Call, x: Value, dim: int, half_to_float: bool) -> Value:
    shifted = x.widened() - x.widened().reduce("maximum", axes(x, dim), True)
    return shifted - shifted.apply("exponential").reduce("add", axes(x, dim), True).apply("log")


@rule("_cdist_forward")
def _distances(call: Call, a: Value, b: Value, p: float, compute_mode: int | None) -> Value:
    gaps = (a.reshape((*a.dims[:-1], 1, a.dims[-1])).widened()
            - b.reshape((*b.dims[:-2], 1, *b.dims[-2:])).widened()).apply("abs")
    last = [gaps.rank - 1]
    if p in (0, math.inf):
        return (gaps.reduce("maximum", last) if p
                else gaps.apply("NE", 0).to(gaps.type).reduce("add", last))
    return gaps.apply("power", p).reduce("add", last).apply("power", 1 / p)


@rule("native_layer_norm")
def _layer_norm(call: Call, x: Value, shape: Sequence[int], weight: Value | None,
                bias: Value | None, eps: float) -> list[Value]:
    variance, mean = _variance_and_mean(call, x, range(x.rank - len(shape), x.rank), 0, True)
    scale = (variance + eps).apply("rsqrt")
    y = (x.widened() - mean) * scale
    y = y if weight is None else y * weight.to(y.type)
    return [y if bias is None else y + bias.to(y.type), mean, scale]


@rule("_native_batch_norm_legit_no_training")
def _batch_norm(call: Call, x: Value, weight: Value | None, bias: Value | None, mean: Value,
                variance: Value, momentum: float, eps: float) -> list[Value]:
    y = x.widened()
    scale = (variance.to(y.type) + eps).apply("rsqrt")
    scale = scale if weight is None else scale * weight.to(y.type)
    y = (y - mean.to(y.type).broadcast(x.dims, [1])) * scale.broadcast(x.dims, [1])
    nothing = call.builder.full(x.type, (0,), 0)
    return [y if bias is None else y + bias.to(y.type).broadcast(x.dims, [1]), nothing, nothing]
