"""Operators that move elements to places which no tensor decides."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from .._hlo import Number, Value, braced
from .._table import Call, axes, axis, rule


@rule("alias", "clone", "contiguous", "detach", "lift_fresh", "lift_fresh_copy", "_to_copy",
      "prims::convert_element_type")
def _same(call: Call, x: Value, *new_type: Any) -> Value:
    return x


@rule("_assert_async", "_assert_scalar", "_assert_tensor_metadata", "sym_constrain_range_for_size")
def _unchecked(call: Call, *arguments: Any, **keywords: Any) -> None:
    return None


@rule("sym_size")
def _size(call: Call, x: Value, dim: int) -> int:
    return x.dims[dim]


@rule("sym_numel")
def _element_count(call: Call, x: Value) -> int:
    return math.prod(x.dims)


@rule("copy")
def _copy(call: Call, x: Value, source: Value, non_blocking: bool = False) -> Value:
    return source.expand(x.dims)


@rule("view", "_unsafe_view", "reshape")
def _view(call: Call, x: Value, size: Any) -> Value:
    if not isinstance(size, Sequence):
        return _reinterpret(call, x)
    known = max(-math.prod(size), 1)
    return x.reshape(math.prod(x.dims) // known if n == -1 else n for n in size)


def _reinterpret(call: Call, x: Value) -> Value:
    old, new = (int(type.lstrip("bfsuc")) if type != "pred" else 8 for type in (x.type, call.type))
    if old == new:
        return call.builder.add("bitcast-convert", call.type, x.dims, [x])
    result = (*x.dims[:-1], x.dims[-1] * old // new)
    parts = x if old > new else x.reshape((*result, new // old))
    dims = (*x.dims, old // new) if old > new else result
    return call.builder.add("bitcast-convert", call.type, dims, [parts]).reshape(result)


@rule("squeeze")
def _squeeze(call: Call, x: Value, dims: int | Sequence[int] | None = None) -> Value:
    gone = [] if dims == [] else axes(x, dims)
    return x.reshape(n for d, n in enumerate(x.dims) if n != 1 or d not in gone)


@rule("unsqueeze")
def _unsqueeze(call: Call, x: Value, dim: int) -> Value:
    dim %= x.rank + 1
    return x.reshape((*x.dims[:dim], 1, *x.dims[dim:]))


@rule("permute")
def _permute(call: Call, x: Value, dims: Sequence[int]) -> Value:
    return x.transpose([axis(x, d) for d in dims])


@rule("expand")
def _expand(call: Call, x: Value, size: Sequence[int], implicit: bool = False) -> Value:
    return x.expand([x.dims[d - len(size)] if n == -1 else n for d, n in enumerate(size)])


@rule("prims::broadcast_in_dim")
def _broadcast(call: Call, x: Value, shape: Sequence[int], places: Sequence[int]) -> Value:
    return x.broadcast(shape, places)


@rule("repeat")
def _repeat(call: Call, x: Value, repeats: Sequence[int]) -> Value:
    x = x.reshape((1,) * (len(repeats) - x.rank) + x.dims)
    copies = x.broadcast(itertools.chain(*zip(repeats, x.dims)), range(1, 2 * x.rank, 2))
    return copies.reshape(times * size for times, size in zip(repeats, x.dims))


@rule("flip", "prims::rev")
def _flip(call: Call, x: Value, dims: Sequence[int]) -> Value:
    return call.builder.add("reverse", x.type, x.dims, [x],
                            dimensions=braced(axes(x, dims) if dims else []))


def _range(x: Value, dim: int, start: int | None, end: int | None, step: int) -> range:
    chosen = range(x.dims[dim])[start:end:step]
    return chosen or range(0)


@rule("slice")
def _slice(call: Call, x: Value, dim: int = 0, start: int | None = None, end: int | None = None,
           step: int = 1) -> Value:
    chosen = _range(x, dim, start, end, step)
    return x.slice(axis(x, dim), chosen.start, min(chosen.stop, x.dims[dim]), chosen.step)


@rule("select")
def _select(call: Call, x: Value, dim: int, index: int) -> Value:
    index %= x.dims[dim]
    return _squeeze(call, x.slice(axis(x, dim), index, index + 1), dim)


@rule("split_with_sizes")
def _split(call: Call, x: Value, sizes: Sequence[int], dim: int = 0) -> list[Value]:
    ends = list(itertools.accumulate(sizes))
    return [x.slice(axis(x, dim), end - size, end) for size, end in zip(sizes, ends)]


@rule("cat")
def _concatenate(call: Call, tensors: Sequence[Value], dim: int = 0) -> Value:
    # An empty vector may be joined to anything.
    parts = [x.to(call.type) for x in tensors if x.dims != (0,)] or list(tensors[:1])
    dim = axis(parts[0], dim)
    dims = [sum(x.dims[d] for x in parts) if d == dim else n for d, n in enumerate(parts[0].dims)]
    return call.builder.add("concatenate", parts[0].type, dims, parts, dimensions=braced([dim]))


@rule("constant_pad_nd")
def _pad(call: Call, x: Value, pad: Sequence[int], value: Number = 0) -> Value:
    edges = [(low, high, 0) for low, high in zip(pad[::2], pad[1::2])]
    return x.pad(value, [(0, 0, 0)] * (x.rank - len(edges)) + edges[::-1])


@rule("slice_scatter")
def _replace_slice(call: Call, x: Value, part: Value, dim: int = 0, start: int | None = None,
                   end: int | None = None, step: int = 1) -> Value:
    dim = axis(x, dim)
    chosen = _range(x, dim, start, end, step)
    if not chosen:
        return x
    part = part.to(x.type)
    if step == 1:
        corner = [call.builder.full("s32", (), chosen.start * (d == dim)) for d in range(x.rank)]
        return call.builder.add("dynamic-update-slice", x.type, x.dims, [x, part, *corner])
    edges = [(chosen.start, size - 1 - chosen[-1], step - 1) if d == dim else (0, 0, 0)
             for d, size in enumerate(x.dims)]
    covered = call.builder.full("pred", part.dims, True).pad(False, edges)
    return covered.select(part.pad(0, edges), x)


@rule("select_scatter")
def _replace_row(call: Call, x: Value, part: Value, dim: int, index: int) -> Value:
    index %= x.dims[dim]
    return _replace_slice(call, x, _unsqueeze(call, part, axis(x, dim)), dim, index, index + 1)
