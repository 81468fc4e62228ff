#!/usr/bin/env python3
"""Prints transformer.hlo: one small transformer block in bf16, as JAX exports it.

    "$XLA_ENV/bin/python" examples/make_transformer.py > examples/transformer.hlo
"""

import jax
import jax.numpy as jnp

TOKENS, WIDTH, HEADS, HIDDEN = 256, 256, 4, 1024
HEAD_WIDTH = WIDTH // HEADS
WEIGHT_SHAPES = {
    "query": (WIDTH, WIDTH),
    "key": (WIDTH, WIDTH),
    "value": (WIDTH, WIDTH),
    "output": (WIDTH, WIDTH),
    "up": (WIDTH, HIDDEN),
    "down": (HIDDEN, WIDTH),
}
Weights = dict[str, jax.Array]


def layer_norm(x: jax.Array) -> jax.Array:
    centered = x - x.mean(axis=-1, keepdims=True)
    return centered * jax.lax.rsqrt((centered * centered).mean(axis=-1, keepdims=True) + 1e-5)


def attention(weights: Weights, x: jax.Array) -> jax.Array:
    query, key, value = (
        (x @ weights[name]).reshape(TOKENS, HEADS, HEAD_WIDTH) for name in ("query", "key", "value")
    )
    scores = jnp.einsum("qhd,khd->hqk", query, key) * HEAD_WIDTH**-0.5
    mixed = jnp.einsum("hqk,khd->qhd", jax.nn.softmax(scores), value)
    return mixed.reshape(TOKENS, WIDTH) @ weights["output"]


def transformer(weights: Weights, x: jax.Array) -> jax.Array:
    x += attention(weights, layer_norm(x))
    return x + jax.nn.gelu(layer_norm(x) @ weights["up"]) @ weights["down"]


def main() -> None:
    weights = {
        name: jax.ShapeDtypeStruct(shape, jnp.bfloat16) for name, shape in WEIGHT_SHAPES.items()
    }
    x = jax.ShapeDtypeStruct((TOKENS, WIDTH), jnp.bfloat16)
    print(jax.jit(transformer).lower(weights, x).as_text(dialect="hlo").rstrip())


if __name__ == "__main__":
    main()
