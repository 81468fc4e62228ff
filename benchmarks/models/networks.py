"""Full-size networks in plain JAX. Each asks `weight` for its parameters as it goes."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

Weight = Callable[..., Array]  # Takes the dimensions.


def dense(weight: Weight, x: Array, features: int) -> Array:
    return x @ weight(x.shape[-1], features) + weight(features)


def layer_norm(weight: Weight, x: Array) -> Array:
    standard = jax.nn.standardize(x.astype(jnp.float32), epsilon=1e-5).astype(x.dtype)
    return standard * weight(x.shape[-1]) + weight(x.shape[-1])


def self_attention(weight: Weight, x: Array, heads: int, causal: bool = False) -> Array:
    q, k, v = (dense(weight, x, x.shape[-1]).reshape(*x.shape[:2], heads, -1) for _ in range(3))
    mixed = jax.nn.dot_product_attention(q, k, v, is_causal=causal)
    return dense(weight, mixed.reshape(x.shape), x.shape[-1])


def mobilenet_v2(weight: Weight, x: Array) -> Array:
    """Inverted residuals with depthwise filters. Batch norms are folded to a scale and a shift."""

    def convolve(y: Array, features: int, side: int = 1, stride: int = 1, groups: int = 1) -> Array:
        y = jax.lax.conv_general_dilated(
            y, weight(side, side, y.shape[-1] // groups, features), (stride, stride), "SAME",
            dimension_numbers=("NHWC", "HWIO", "NHWC"), feature_group_count=groups)
        return y * weight(features) + weight(features)

    x = jax.nn.relu6(convolve(x, 32, 3, 2))
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1),
              (6, 160, 3, 2), (6, 320, 1, 1)]
    for expansion, features, blocks, first_stride in stages:
        for block in range(blocks):
            wide = expansion * x.shape[-1]
            y = jax.nn.relu6(convolve(x, wide)) if expansion > 1 else x
            y = jax.nn.relu6(convolve(y, wide, 3, first_stride if block == 0 else 1, groups=wide))
            y = convolve(y, features)
            x = x + y if block > 0 else y
    return dense(weight, jax.nn.relu6(convolve(x, 1280)).mean((1, 2)), 1000)


def speech_encoder(weight: Weight, x: Array, layers: int = 12) -> Array:
    """The shape of Whisper-small's encoder: two convolutions over time, then attention."""
    width = 768
    for stride in (1, 2):
        x = jax.lax.conv_general_dilated(x, weight(3, x.shape[-1], width), (stride,), [(1, 1)],
                                         dimension_numbers=("NWC", "WIO", "NWC"))
        x = jax.nn.gelu(x + weight(width), approximate=False)
    x += weight(*x.shape[1:])
    for _ in range(layers):
        x += self_attention(weight, layer_norm(weight, x), heads=12)
        hidden = jax.nn.gelu(dense(weight, layer_norm(weight, x), 4 * width), approximate=False)
        x += dense(weight, hidden, width)
    return layer_norm(weight, x)


def routed_experts(weight: Weight, x: Array, experts: int, hidden: int) -> Array:
    """Each token goes to its best expert, unless that one is full."""
    _, tokens, width = x.shape
    gates = jax.nn.softmax((x @ weight(width, experts)).astype(jnp.float32))
    chosen = jax.nn.one_hot(gates.argmax(-1), experts, dtype=jnp.int32)
    seat = jnp.cumsum(chosen, axis=1) * chosen - 1
    dispatch = jax.nn.one_hot(seat, 5 * tokens // (4 * experts), dtype=x.dtype)
    y = jnp.einsum("btw,btes->ebsw", x, dispatch)
    y = jax.nn.relu(jnp.einsum("ebsw,ewh->ebsh", y, weight(experts, width, hidden)))
    y = jnp.einsum("ebsh,ehw->ebsw", y, weight(experts, hidden, width))
    return jnp.einsum("ebsw,btes->btw", y, dispatch) * gates.max(-1, keepdims=True).astype(x.dtype)


def switch_decoder(weight: Weight, x: Array) -> Array:
    """Six causal layers, each with a mixture of eight experts."""
    for _ in range(6):
        x += self_attention(weight, layer_norm(weight, x), heads=12, causal=True)
        x += routed_experts(weight, layer_norm(weight, x), experts=8, hidden=3072)
    return layer_norm(weight, x)
