"""Operators that read or write at the places which a tensor gives."""

import math
from collections.abc import Sequence

from .._hlo import Dims, Number, Value, braced, broadcast_dims
from .._table import Call, Unsupported, axis, rule
from .reductions import running

_COMBINERS = {"sum": "add", "add": "add", "prod": "multiply", "multiply": "multiply",
              "amax": "maximum", "amin": "minimum"}

# A tensor of indices for some of an array's dimensions. All have one shape.
Places = dict[int, Value]


def _stacked(places: Places) -> Value:
    parts = [index.to("s32").reshape((*index.dims, 1)) for index in places.values()]
    first = parts[0]
    if len(parts) == 1:
        return first
    return first.builder.add("concatenate", "s32", (*first.dims[:-1], len(parts)), parts,
                             dimensions=braced([first.rank - 1]))


def _picked_dims(x: Value, places: Places, at: int) -> tuple[Dims, list[int]]:
    """The shape of what is picked, with the indices' dimensions `at`, and the others' places."""
    batch = next(iter(places.values())).dims
    whole = [n for d, n in enumerate(x.dims) if d not in places]
    return ((*whole[:at], *batch, *whole[at:]),
            [d if d < at else d + len(batch) for d in range(len(whole))])


def _gather(x: Value, places: Places, at: int) -> Value:
    dims, whole = _picked_dims(x, places, at)
    indices = _stacked(places)
    return x.builder.add(
        "gather", x.type, dims, [x, indices], offset_dims=braced(whole),
        collapsed_slice_dims=braced(places), start_index_map=braced(places),
        index_vector_dim=indices.rank - 1,
        slice_sizes=braced(1 if d in places else n for d, n in enumerate(x.dims)))


def _scatter(x: Value, places: Places, at: int, updates: Value, combiner: str | None) -> Value:
    dims, whole = _picked_dims(x, places, at)
    indices = _stacked(places)
    formula = (x.builder.combiner(combiner, x.type) if combiner else
               x.builder.formula("second", [x.type] * 2, lambda _, new: [new.apply("copy")]))
    return x.builder.add(
        "scatter", x.type, x.dims, [x, indices, updates.to(x.type).expand(dims)],
        update_window_dims=braced(whole), inserted_window_dims=braced(places),
        scatter_dims_to_operand_dims=braced(places), index_vector_dim=indices.rank - 1,
        to_apply=formula)


def _advanced(x: Value, indices: Sequence[Value | None]) -> tuple[Places, int]:
    """As in NumPy, indices that do not stand side by side have their dimensions first."""
    given = {d: index for d, index in enumerate(indices) if index is not None}
    if any(index.type in ("pred", "u8") for index in given.values()):
        raise Unsupported("a mask as an index gives a size that depends on values")
    batch = broadcast_dims(*(index.dims for index in given.values()))
    places = {}
    for d, index in given.items():
        index = index.to("s32")
        places[d] = index.apply("LT", 0).select(index + x.dims[d], index).expand(batch)
    return places, min(given) if max(given) - min(given) < len(given) else 0


def _along(dim: int, index: Value) -> Places:
    return {d: index if d == dim else index.builder.iota("s32", index.dims, d)
            for d in range(index.rank)}


@rule("embedding")
def _embedding(call: Call, table: Value, indices: Value, *for_gradients: object,
               **for_training: object) -> Value:
    return _gather(table, {0: indices}, 0)


@rule("index_select")
def _index_select(call: Call, x: Value, dim: int, index: Value) -> Value:
    if x.rank == 0:
        return x
    return _gather(x, {axis(x, dim): index.reshape(index.dims or (1,))}, axis(x, dim))


@rule("index", "_unsafe_index")
def _index(call: Call, x: Value, indices: Sequence[Value | None]) -> Value:
    return _gather(x, *_advanced(x, indices))


@rule("index_put", "_unsafe_index_put")
def _index_put(call: Call, x: Value, indices: Sequence[Value | None], values: Value,
               accumulate: bool = False) -> Value:
    mask = indices[0]
    if len(indices) == 1 and mask is not None and mask.type == "pred" and values.rank == 0:
        values = values.to(x.type)
        updated = x + values if accumulate else values
        return mask.broadcast(x.dims, range(mask.rank)).select(updated, x)
    return _scatter(x, *_advanced(x, indices), values, "add" if accumulate else None)


@rule("gather")
def _gather_along(call: Call, x: Value, dim: int, index: Value, sparse_grad: bool = False) -> Value:
    if x.rank == 0:
        return x.expand(index.dims)
    dim = axis(x, dim)
    others = [d for d in range(x.rank) if d != dim]
    for d in others:
        x = x.slice(d, 0, index.dims[d])
    return call.builder.add(
        "gather", x.type, index.dims, [x, _stacked({dim: index})], offset_dims="{}",
        collapsed_slice_dims=braced([dim]), start_index_map=braced([dim]),
        operand_batching_dims=braced(others), start_indices_batching_dims=braced(others),
        index_vector_dim=index.rank, slice_sizes=braced([1] * x.rank))


@rule("scatter")
def _scatter_along(call: Call, x: Value, dim: int, index: Value, source: Value | Number,
                   reduce: str | None = None) -> Value:
    if not isinstance(source, Value):
        source = call.builder.full(x.type, index.dims, source)
    for d, size in enumerate(index.dims):
        source = source.slice(d, 0, size)
    return _scatter(x, _along(axis(x, dim), index), 0, source, reduce and _COMBINERS[reduce])


@rule("scatter_add")
def _scatter_add(call: Call, x: Value, dim: int, index: Value, source: Value) -> Value:
    return _scatter_along(call, x, dim, index, source, "add")


@rule("scatter_reduce")
def _scatter_reduce(call: Call, x: Value, dim: int, index: Value, source: Value, reduce: str,
                    include_self: bool = True) -> Value:
    if not include_self:
        x_or_neutral: Value | Number = {"prod": 1, "sum": 0, "mean": 0}.get(reduce, source)
        start = _scatter_along(call, x, dim, index, x_or_neutral)
    total = _scatter_along(call, x if include_self else start, dim, index, source,
                           "sum" if reduce == "mean" else reduce)
    if reduce != "mean":
        return total
    counts = _scatter_along(call, call.builder.full(x.type, x.dims, include_self), dim, index, 1,
                            "add")
    return total / counts.apply("maximum", 1)


@rule("masked_scatter")
def _masked_scatter(call: Call, x: Value, mask: Value, source: Value) -> Value:
    chosen = mask.expand(x.dims).reshape([math.prod(x.dims)])
    places = running("add", call._replace(type="s32"), chosen, 0) - 1
    taken = _gather(source.reshape([math.prod(source.dims)]), {0: places}, 0)
    return mask.select(taken.reshape(x.dims), x)


@rule("diagonal")
def _diagonal(call: Call, x: Value, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Value:
    row, column = max(-offset, 0), max(offset, 0)
    steps = call.builder.iota("s32", [max(min(x.dims[dim1] - row, x.dims[dim2] - column), 0)], 0)
    places = {axis(x, dim1): steps + row, axis(x, dim2): steps + column}
    return _gather(x, dict(sorted(places.items())), x.rank - 2)


@rule("as_strided")
def _as_strided(call: Call, x: Value, size: Sequence[int], stride: Sequence[int],
                storage_offset: int | None = None) -> Value:
    """It reads the tensor as eager PyTorch would have stored it."""
    order = call.example.dim_order()
    stored = call.example.permute(order)
    if not stored.is_contiguous() or stored.storage_offset() != 0:
        raise Unsupported("its tensor is only a part of its storage")
    flat = x.transpose(order).reshape([math.prod(x.dims)])
    steps = [(d, step) for d, step in enumerate(stride) if size[d] != 1]
    if not storage_offset and all(step == math.prod(size[d + 1:]) for d, step in steps):
        return flat.slice(0, 0, math.prod(size)).reshape(size)
    places = call.builder.full("s32", size, storage_offset or 0)
    for d, step in steps:
        places += call.builder.iota("s32", size, d) * step
    return _gather(flat, {0: places}, 0)


@rule("unfold")
def _unfold(call: Call, x: Value, dim: int, size: int, step: int) -> Value:
    dim = axis(x, dim)
    dims = ((x.dims[dim] - size) // step + 1, size)
    places = call.builder.iota("s32", dims, 0) * step + call.builder.iota("s32", dims, 1)
    windows = _gather(x, {dim: places}, dim)
    return windows.transpose([d for d in range(windows.rank) if d != dim + 1] + [dim + 1])
