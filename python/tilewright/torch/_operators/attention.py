"""Scaled dot-product attention, in the form that becomes one kernel."""

import math

from .._hlo import Value, broadcast_dims
from .._table import Call, Unsupported, rule


def _unrepeated(key: Value, value: Value) -> tuple[Value, Value]:
    """Many models copy each head of the keys and values for all the queries that share it."""
    def source(x: Value) -> Value | None:
        repeated = x.reshaped_from and x.reshaped_from.repeats
        if not repeated or repeated.rank != x.rank + 1 or x.rank < 3:
            return None
        *batch, heads, _, length, width = repeated.dims
        fits = repeated.dims[-3] == 1 and (*batch, length, width) == x.dims[:-3] + x.dims[-2:]
        return repeated.reshape((*batch, heads, length, width)) if fits and heads > 1 else None

    keys, values = source(key), source(value)
    return (keys, values) if keys and values and keys.dims[-3] == values.dims[-3] else (key, value)


class _Attention:
    def __init__(self, query: Value, key: Value, mask: Value | None, is_causal: bool,
                 scale: float | None) -> None:
        self.scale = query.dims[-1] ** -0.5 if scale is None else scale
        shares_keys = min(query.rank, key.rank) > 2 and query.dims[-3] > key.dims[-3]
        self.groups = key.dims[-3] if shares_keys else 0
        kept = 3 if self.groups else 2
        batch = broadcast_dims(query.dims[:-kept], key.dims[:-kept])
        self.query, self.key = (x.expand(batch + x.dims[-kept:]) for x in (query, key))
        self.batch = self.key.rank - 2
        self.result_dims = self.query.dims[:-1]
        self.query = self.grouped(self.query)
        wide = query.widened().type
        scores = self.query.dot(self.key, self.batch, (self.query.rank - 1, self.batch + 1), wide)
        scores = scores * self.scale
        if is_causal:
            row, column = (query.builder.iota("s32", scores.dims, d)
                           for d in (scores.rank - 2, scores.rank - 1))
            scores = row.apply("GE", column).select(scores, -math.inf)
        # PyTorch gives zeros for a query whose every key is masked.
        self.sees_keys = None
        if mask is not None:
            seen = mask if mask.type == "pred" else mask.apply("NE", -math.inf)
            self.sees_keys = self.grouped(seen.reduce("or", [mask.rank - 1], True))
            mask = self.grouped(mask)
            scores = (mask.select(scores, -math.inf) if mask.type == "pred"
                      else scores + mask.to(wide))
        last = [scores.rank - 1]
        self.most = scores.reduce("maximum", last, True)
        weights = (scores - self.most).apply("exponential")
        self.total = weights.reduce("add", last, True)
        self.weights = weights / self.total

    def grouped(self, x: Value) -> Value:
        """Splits the heads, so that those which share their keys stand together."""
        if not self.groups or x.rank < 3:
            return x
        groups = min(self.groups, x.dims[-3])
        return x.reshape((*x.dims[:-3], groups, x.dims[-3] // groups, *x.dims[-2:]))

    def or_zero(self, x: Value) -> Value:
        return x if self.sees_keys is None else self.sees_keys.select(x, 0)

    def of_values(self, value: Value) -> Value:
        value = value.expand(self.key.dims[:-1] + value.dims[-1:])
        y = self.weights.to(value.type).dot(value, self.batch, (self.weights.rank - 1, self.batch))
        return self.or_zero(y).reshape((*self.result_dims, value.dims[-1]))


@rule("scaled_dot_product_attention")
def _attention(call: Call, query: Value, key: Value, value: Value, attn_mask: Value | None = None,
               dropout_p: float = 0, is_causal: bool = False, scale: float | None = None,
               enable_gqa: bool = False) -> Value:
    if dropout_p:
        raise Unsupported("it has dropout, as in training; call model.eval() before exporting")
    key, value = _unrepeated(key, value)
    return _Attention(query, key, attn_mask, is_causal, scale).of_values(value)


@rule("_scaled_dot_product_flash_attention_for_cpu")
def _with_normalizer(call: Call, query: Value, key: Value, value: Value, dropout_p: float = 0,
                     is_causal: bool = False, attn_mask: Value | None = None,
                     scale: float | None = None) -> list[Value]:
    key, value = _unrepeated(key, value)
    attention = _Attention(query, key, attn_mask, is_causal, scale)
    normalizer = attention.or_zero(attention.most + attention.total.apply("log"))
    return [attention.of_values(value), normalizer.reshape(attention.result_dims)]


@rule("_scaled_dot_product_flash_attention_for_cpu_backward")
def _gradients(call: Call, gradient: Value, query: Value, key: Value, value: Value, result: Value,
               normalizer: Value, dropout_p: float, is_causal: bool, attn_mask: Value | None = None,
               scale: float | None = None) -> list[Value]:
    attention = _Attention(query, key, attn_mask, is_causal, scale)
    batch = attention.batch

    def rows(x: Value) -> Value:
        return x.reshape((*x.dims[:batch], math.prod(x.dims[batch:-1]), x.dims[-1]))

    weights = rows(attention.or_zero(attention.weights))
    gradient = rows(attention.grouped(gradient))
    of_weights = gradient.dot(value, batch, (batch + 1, batch + 1), weights.type)
    of_scores = weights * (of_weights - (of_weights * weights).reduce("add", [batch + 1], True))
    of_scores = (of_scores * attention.scale).to(query.type)
    return [of_scores.dot(key, batch, (batch + 1, batch)).reshape(query.dims),
            of_scores.dot(rows(attention.query), batch, (batch, batch)),
            weights.to(value.type).dot(gradient, batch, (batch, batch))]
