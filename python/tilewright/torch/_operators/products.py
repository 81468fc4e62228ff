"""Products of matrices."""

import math

from .._hlo import Number, Value
from .._table import Call, rule


def _unflattened(x: Value) -> Value:
    """PyTorch merges leading dimensions for a product. Kernels fuse better if they stay apart."""
    dims = (x.reshaped_from or x).dims
    for leading in range(2, len(dims)):
        if math.prod(dims[:leading]) == x.dims[0]:
            return x.reshape(dims[:leading] + x.dims[1:])
    return x


def _rows_by_matrix(x: Value, matrix: Value) -> Value:
    rows = _unflattened(x)
    return rows.dot(matrix, 0, (rows.rank - 1, 0))


@rule("mm")
def _matrix_product(call: Call, a: Value, b: Value) -> Value:
    return _rows_by_matrix(a, b).reshape((a.dims[0], b.dims[1]))


@rule("addmm")
def _product_with_bias(call: Call, bias: Value, a: Value, b: Value, beta: Number = 1,
                       alpha: Number = 1) -> Value:
    dims = (a.dims[0], b.dims[1])
    y = _rows_by_matrix(a, b)
    y = y if alpha == 1 else y.widened() * alpha
    if beta != 0:
        y = y if bias.rank < 2 else y.reshape(dims)
        y = y + bias.to(y.type) if beta == 1 else y.widened() + bias.widened() * beta
    return y.to(call.type).reshape(dims)


@rule("bmm")
def _batched_product(call: Call, a: Value, b: Value) -> Value:
    if b.repeats is not None and b.repeats.dims == b.dims[1:]:
        return a.dot(b.repeats, 0, (2, 0))
    apart = [x for x in map(_unflattened, (a, b)) if x.rank > 3]
    batch = apart[0].dims[:-2] if apart else a.dims[:1]
    left, right = (x.reshape(batch + x.dims[1:]) for x in (a, b))
    product = left.dot(right, len(batch), (len(batch) + 1, len(batch)))
    return product.reshape((math.prod(batch), a.dims[1], b.dims[2]))
