#!/usr/bin/env python3
"""A small decoder with random weights generates tokens, and its KV cache never leaves the device.

    python3 examples/jax_decoder.py [--server ADDRESS] [--html step.html]
"""

import argparse
import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import tilewright

LAYERS, WIDTH, HEADS, HIDDEN, VOCABULARY, CONTEXT = 2, 128, 4, 256, 256, 32
HEAD_WIDTH = WIDTH // HEADS
PROMPT = [3, 1, 4]
NEW_TOKENS = 9

Arrays = dict[str, jax.Array]


def random_weights() -> list[Arrays]:
    """The embeddings, then each layer."""
    embeddings = {"token": (VOCABULARY, WIDTH), "position": (CONTEXT, WIDTH),
                  "logits": (WIDTH, VOCABULARY)}
    layer = {"qkv": (WIDTH, 3 * WIDTH), "mix": (WIDTH, WIDTH), "up": (WIDTH, HIDDEN),
             "down": (HIDDEN, WIDTH)}
    random = np.random.default_rng(0)
    return [{name: jnp.asarray(random.normal(0, shape[0]**-0.5, shape), jnp.float32)
             for name, shape in shapes.items()} for shapes in [embeddings] + [layer] * LAYERS]


def empty_cache() -> list[Arrays]:
    return [{name: jnp.zeros((HEADS, CONTEXT, HEAD_WIDTH)) for name in ("keys", "values")}
            for _ in range(LAYERS)]


def norm(x: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x) + 1e-6)


def attend(weights: Arrays, cache: Arrays, x: jax.Array,
           position: jax.Array) -> tuple[jax.Array, Arrays]:
    query, key, value = (x @ weights["qkv"]).reshape(3, HEADS, 1, HEAD_WIDTH)
    keys = jax.lax.dynamic_update_slice(cache["keys"], key, (0, position, 0))
    values = jax.lax.dynamic_update_slice(cache["values"], value, (0, position, 0))
    scores = jnp.einsum("hqd,hkd->hqk", query, keys) * HEAD_WIDTH**-0.5
    shares = jax.nn.softmax(jnp.where(jnp.arange(CONTEXT) <= position, scores, -jnp.inf))
    return (shares @ values).reshape(WIDTH) @ weights["mix"], {"keys": keys, "values": values}


def step(weights: list[Arrays], cache: list[Arrays], token: jax.Array,
         position: jax.Array) -> tuple[jax.Array, list[Arrays]]:
    embeddings, *layers = weights
    x = embeddings["token"][token] + embeddings["position"][position]
    new_cache = []
    for i, layer in enumerate(layers):
        with jax.named_scope(f"layer_{i}"):
            attended, seen = attend(layer, cache[i], norm(x), position)
            x += attended
            x += jax.nn.gelu(norm(x) @ layer["up"]) @ layer["down"]
        new_cache.append(seen)
    return jnp.argmax(norm(x) @ embeddings["logits"]), new_cache


def generate(step: Callable[..., Any], weights: list[Arrays]) -> list[int]:
    tokens, cache = list(PROMPT), empty_cache()
    for position in range(len(PROMPT) + NEW_TOKENS - 1):
        token, cache = step(weights, cache, tokens[position], position)
        if position + 1 == len(tokens):
            tokens.append(int(token))
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--server", help="the address of an hlo-serve to run on")
    parser.add_argument("--html", help="where to write the page of the last step")
    options = parser.parse_args()

    # The weights are JAX arrays, so they are placed once. The cache is donated, so it is updated in
    # place, and kept, so that only the token comes back.
    on_tensix = tilewright.jit(step, donate_argnames="cache", keep_on_device=(False, True),
                               server=options.server)
    weights = random_weights()
    tokens = generate(on_tensix, weights)
    print("tokens:", *tokens)
    if tokens != generate(jax.jit(step), weights):
        sys.exit("jax.jit gives other tokens")

    report = on_tensix.last_report
    assert report is not None
    print(f"They match jax.jit's. A step takes {report.device_seconds * 1e6:.0f} us, simulated.")
    if options.html:
        report.save(options.html)


if __name__ == "__main__":
    main()
