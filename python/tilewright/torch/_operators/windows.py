"""Convolutions and pools, and their gradients. Channels are PyTorch's second dimension."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from .._hlo import Dims, Value, braced, extremes
from .._table import Call, rule
from .reductions import first_extreme

Sizes = Sequence[int]


class _Axis(NamedTuple):
    """A window along one dimension."""

    size: int = 1
    stride: int = 1
    low: int = 0
    high: int = 0
    spread: int = 1  # Of the input's elements.
    dilation: int = 1

    @property
    def extent(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def positions(self, length: int) -> int:
        padded = (length - 1) * self.spread + 1 + self.low + self.high
        return (padded - self.extent) // self.stride + 1

    def transposed(self, length: int, wanted: int) -> "_Axis":
        """Takes `length` results back to the `wanted` elements that they came from."""
        low = self.extent - 1 - self.low
        high = wanted + self.low - (length - 1) * self.stride - 1
        return _Axis(self.size, 1, low, high, self.stride, self.dilation)


def _spelt(window: Sequence[_Axis]) -> str:
    columns: dict[str, Sequence[object]] = {
        "size": [w.size for w in window], "stride": [w.stride for w in window],
        "pad": [f"{w.low}_{w.high}" for w in window], "lhs_dilate": [w.spread for w in window],
        "rhs_dilate": [w.dilation for w in window]}
    return braced([" ".join(f"{key}={'x'.join(map(str, each))}" for key, each in columns.items())])


def _window(count: int, sizes: Sizes, strides: Sizes, padding: Sizes,
            dilations: Sizes) -> list[_Axis]:
    """One number may stand for all."""
    columns = [list(each) * (count // len(each))
               for each in (sizes, strides or sizes, padding, dilations)]
    return [_Axis(size, stride, pad, pad, 1, dilation)
            for size, stride, pad, dilation in zip(*columns)]


def _convolve(x: Value, kernel: Value, window: Sequence[_Axis], labels: tuple[str, str, str],
              features: tuple[int, int], **groups: int) -> Value:
    spatial = "".join(map(str, range(len(window))))
    dims = (*features, *(w.positions(n) for w, n in zip(window, x.dims[2:])))
    image, weights, result = (label + spatial for label in labels)
    return x.builder.add("convolution", x.type, dims, [x, kernel], window=_spelt(window),
                         dim_labels=f"{image}_{weights}->{result}", **groups)


def _forward(x: Value, kernel: Value, window: Sequence[_Axis], groups: int) -> Value:
    spatial = list(range(2, x.rank))
    x.builder.lay_out(x, [0, *spatial, 1])
    x.builder.lay_out(kernel, [*spatial, 1, 0])
    return _convolve(x, kernel, window, ("bf", "oi", "bf"), (x.dims[0], kernel.dims[0]),
                     feature_group_count=groups)


def _backward(y: Value, kernel: Value, window: Sequence[_Axis], groups: int,
              wanted: Sizes) -> Value:
    """From the results of `_forward` back to its input, whose spatial sizes are `wanted`."""
    outputs, inputs, *taps = kernel.dims
    by_group = kernel.reshape((groups, outputs // groups, inputs, *taps))
    swapped = by_group.transpose([0, 2, 1, *range(3, by_group.rank)]).reshape(
        (groups * inputs, outputs // groups, *taps))
    flipped = y.builder.add("reverse", y.type, swapped.dims, [swapped],
                            dimensions=braced(range(2, y.rank)))
    return _forward(y, flipped, [w.transposed(n, m) for w, n, m in zip(window, y.dims[2:], wanted)],
                    groups)


def _kernel_gradient(x: Value, y: Value, window: Sequence[_Axis], groups: int) -> Value:
    sliding = []
    for w, length, positions in zip(window, x.dims[2:], y.dims[2:]):
        high = (positions - 1) * w.stride + w.extent - length - w.low
        sliding.append(_Axis(positions, w.dilation, w.low, high, 1, w.stride))
    return _convolve(x, y, sliding, ("fb", "io", "fb"), (y.dims[1], x.dims[1] // groups),
                     batch_group_count=groups)


@rule("convolution")
def _convolution(call: Call, x: Value, kernel: Value, bias: Value | None, stride: Sizes,
                 padding: Sizes, dilation: Sizes, transposed: bool, output_padding: Sizes,
                 groups: int) -> Value:
    window = _window(x.rank - 2, kernel.dims[2:], stride, padding, dilation)
    if transposed:
        extra = list(output_padding) * len(window)
        y = _backward(x, kernel, window, groups, [(n - 1) * w.stride + w.extent - 2 * w.low + more
                                                  for w, n, more in zip(window, x.dims[2:], extra)])
    else:
        y = _forward(x, kernel, window, groups)
    return y if bias is None else y + bias.broadcast(y.dims, [1])


@rule("convolution_backward")
def _convolution_gradients(call: Call, gradient: Value, x: Value, kernel: Value,
                           bias_sizes: Sizes | None, stride: Sizes, padding: Sizes, dilation: Sizes,
                           transposed: bool, output_padding: Sizes, groups: int,
                           wanted: Sequence[bool]) -> list[Value]:
    window = _window(x.rank - 2, kernel.dims[2:], stride, padding, dilation)
    of_bias = gradient.widened().reduce("add", [0, *range(2, x.rank)])
    if not transposed:
        return [_backward(gradient, kernel, window, groups, x.dims[2:]),
                _kernel_gradient(x, gradient, window, groups), of_bias]
    of_input = _forward(gradient, kernel, window, groups)
    for d in range(2, x.rank):
        of_input = of_input.slice(d, 0, x.dims[d])
    return [of_input, _kernel_gradient(gradient, x, window, groups), of_bias]


def _pool_window(x: Value, count: int, sizes: Sizes, strides: Sizes, padding: Sizes,
                 dilations: Sizes, ceil_mode: bool) -> list[_Axis]:
    """Over all dimensions."""
    window = []
    for w, length in zip(_window(count, sizes, strides, padding, dilations), x.dims[-count:]):
        positions = w._replace(high=w.high + (w.stride - 1) * ceil_mode).positions(length)
        positions -= ceil_mode and (positions - 1) * w.stride >= length + w.low
        window.append(w._replace(high=max((positions - 1) * w.stride + w.extent - length - w.low,
                                          w.high)))
    return [_Axis()] * (x.rank - count) + window


def _pooled_dims(x: Value, window: Sequence[_Axis]) -> Dims:
    return tuple(w.positions(n) for w, n in zip(window, x.dims))


def _pool(opcode: str, x: Value, window: Sequence[_Axis]) -> Value:
    initial = x.builder.full(x.type, (), extremes(x.type)[0] if opcode == "maximum" else 0)
    return x.builder.add("reduce-window", x.type, _pooled_dims(x, window), [x, initial],
                         window=_spelt(window), to_apply=x.builder.combiner(opcode, x.type))


def _max_pool(count: int, call: Call, x: Value, kernel_size: Sizes, stride: Sizes = (),
              padding: Sizes = (0,), dilation: Sizes = (1,),
              ceil_mode: bool = False) -> list[Value]:
    builder = call.builder
    window = _pool_window(x, count, kernel_size, stride, padding, dilation, ceil_mode)
    dims = _pooled_dims(x, window)
    plane = x.dims[-count:]
    places = builder.iota("s32", [math.prod(plane)], 0).reshape(plane).expand(x.dims)
    initial = [builder.full(x.type, (), extremes(x.type)[0]),
               builder.full("s32", (), extremes("s32")[1])]
    _, chosen = builder.add_tuple(
        "reduce-window", [(x.type, dims), ("s32", dims)], [x, places, *initial],
        window=_spelt(window),
        to_apply=builder.formula("first_greatest", [x.type, "s32"] * 2,
                                 functools.partial(first_extreme, True)))
    return [_pool("maximum", x, window), chosen]


def _max_pool_gradient(count: int, call: Call, gradient: Value, x: Value, kernel_size: Sizes,
                       stride: Sizes, padding: Sizes, dilation: Sizes, ceil_mode: bool,
                       indices: Value) -> Value:
    builder = call.builder
    window = _pool_window(x, count, kernel_size, stride, padding, dilation, ceil_mode)
    return builder.add(
        "select-and-scatter", x.type, x.dims, [x, gradient, builder.full(x.type, (), 0)],
        window=_spelt(window), scatter=builder.combiner("add", x.type),
        select=builder.formula("at_least", [x.type] * 2, lambda a, b: [a.apply("GE", b)]))


def _divisors(x: Value, count: int, window: Sequence[_Axis], counts_padding: bool,
              override: int | None) -> Value | int:
    """How many elements each window's sum is divided by."""
    own = window[-count:]
    if override or all(w.high <= w.low and (counts_padding or w.low == 0) for w in own):
        return override or math.prod(w.size for w in own)
    edges = [w.low * counts_padding for w in own]
    ones = x.builder.full(x.widened().type,
                          (n + 2 * edge for n, edge in zip(x.dims[-count:], edges)), 1)
    return _pool("add", ones,
                 [w._replace(low=w.low - edge, high=w.high - edge) for w, edge in zip(own, edges)])


def _average_pool(count: int, call: Call, x: Value, kernel_size: Sizes, stride: Sizes = (),
                  padding: Sizes = (0,), ceil_mode: bool = False, count_include_pad: bool = True,
                  divisor_override: int | None = None) -> Value:
    window = _pool_window(x, count, kernel_size, stride, padding, (1,), ceil_mode)
    return _pool("add", x.widened(), window) / _divisors(x, count, window, count_include_pad,
                                                         divisor_override)


def _average_pool_gradient(count: int, call: Call, gradient: Value, x: Value, kernel_size: Sizes,
                           stride: Sizes, padding: Sizes, ceil_mode: bool, count_include_pad: bool,
                           divisor_override: int | None) -> Value:
    window = _pool_window(x, count, kernel_size, stride, padding, (1,), ceil_mode)
    shares = gradient.widened() / _divisors(x, count, window, count_include_pad, divisor_override)
    return _pool("add", shares,
                 [w.transposed(n, m) for w, n, m in zip(window, shares.dims, x.dims)])


def _shares(like: Value, length: int, parts: int) -> Value:
    """A matrix of the share that each of `length` elements has in each of `parts` averages."""
    element, part = (like.builder.iota("s32", (length, parts), d) for d in (0, 1))
    first, limit = part * length / parts, ((part + 1) * length + (parts - 1)) / parts
    inside = element.apply("GE", first).apply("and", element.apply("LT", limit))
    return inside.to(like.type) / (limit - first).to(like.type)


def _along_last(x: Value, matrices: Sequence[Value], contracted: int) -> Value:
    """Each product takes the first of the last dimensions, and puts its result at the end."""
    for matrix in matrices:
        x = x.dot(matrix, 0, (x.rank - len(matrices), contracted))
    return x


def _adaptive_pool(count: int, call: Call, x: Value, output_size: Sizes) -> Value:
    pairs = list(zip(x.dims[-count:], output_size))
    if all(length % parts == 0 for length, parts in pairs):
        return _average_pool(count, call, x, [length // parts for length, parts in pairs])
    return _along_last(x.widened(), [_shares(x.widened(), *pair) for pair in pairs], 0)


def _adaptive_pool_gradient(count: int, call: Call, gradient: Value, x: Value) -> Value:
    wide = gradient.widened()
    return _along_last(wide, [_shares(wide, *pair)
                              for pair in zip(x.dims[-count:], wide.dims[-count:])], 1)


for _count in (2, 3):
    rule(f"max_pool{_count}d_with_indices")(functools.partial(_max_pool, _count))
    rule(f"max_pool{_count}d_with_indices_backward")(functools.partial(_max_pool_gradient, _count))
    rule(f"avg_pool{_count}d")(functools.partial(_average_pool, _count))
    rule(f"avg_pool{_count}d_backward")(functools.partial(_average_pool_gradient, _count))
    rule(f"_adaptive_avg_pool{_count}d")(functools.partial(_adaptive_pool, _count))
    rule(f"_adaptive_avg_pool{_count}d_backward")(
        functools.partial(_adaptive_pool_gradient, _count))
