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


def resnet18(weight: Weight, x: Array) -> Array:
    """The twin of torchvision's. Batch norms are folded to a scale and a shift."""

    def convolve(y: Array, features: int, side: int, stride: int = 1) -> Array:
        y = jax.lax.conv_general_dilated(
            y, weight(side, side, y.shape[-1], features), (stride, stride), [(side // 2,) * 2] * 2,
            dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return y * weight(features) + weight(features)

    x = jax.lax.reduce_window(jax.nn.relu(convolve(x, 64, 7, 2)), -jnp.inf, jax.lax.max,
                              (1, 3, 3, 1), (1, 2, 2, 1), [(0, 0), (1, 1), (1, 1), (0, 0)])
    for features in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = features // x.shape[-1]
        y = convolve(jax.nn.relu(convolve(x, features, 3, stride)), features, 3)
        x = jax.nn.relu(y + (x if stride == 1 else convolve(x, features, 1, stride)))
    return dense(weight, x.mean((1, 2)), 1000)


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


def patches(weight: Weight, x: Array, side: int, features: int) -> Array:
    return weight(features) + jax.lax.conv_general_dilated(
        x, weight(side, side, x.shape[-1], features), (side, side), "VALID",
        dimension_numbers=("NHWC", "HWIO", "NHWC"))


def perceptron(weight: Weight, x: Array, hidden: int) -> Array:
    return dense(weight, jax.nn.gelu(dense(weight, x, hidden)), x.shape[-1])


def convnext_tiny(weight: Weight, x: Array) -> Array:
    """Depthwise 7x7 filters, each before a norm and a perceptron."""
    for stage, (width, blocks) in enumerate([(96, 3), (192, 3), (384, 9), (768, 3)]):
        x = (patches(weight, layer_norm(weight, x), 2, width) if stage
             else layer_norm(weight, patches(weight, x, 4, width)))
        for _ in range(blocks):
            y = weight(width) + jax.lax.conv_general_dilated(
                x, weight(7, 7, 1, width), (1, 1), "SAME",
                dimension_numbers=("NHWC", "HWIO", "NHWC"), feature_group_count=width)
            x += perceptron(weight, layer_norm(weight, y), 4 * width) * weight(width)
    return dense(weight, layer_norm(weight, x.mean((1, 2))), 1000)


def window_attention(weight: Weight, x: Array, shift: int) -> Array:
    """Attention within windows of 7x7, with a learned bias."""
    batch, side, _, width = x.shape
    across, heads = side // 7, width // 32
    x = jnp.roll(x, (-shift, -shift), (1, 2)).reshape(batch, across, 7, across, 7, width)
    x = x.swapaxes(2, 3).reshape(-1, 49, width)
    q, k, v = (dense(weight, x, width).reshape(-1, 49, heads, 32) for _ in range(3))
    x = jax.nn.dot_product_attention(q, k, v, weight(1, heads, 49, 49))
    x = dense(weight, x.reshape(-1, 49, width), width).reshape(batch, across, across, 7, 7, width)
    return jnp.roll(x.swapaxes(2, 3).reshape(batch, side, side, width), (shift, shift), (1, 2))


def swin_tiny(weight: Weight, x: Array) -> Array:
    """Attention in windows, which every second block shifts."""
    for stage, (width, blocks) in enumerate([(96, 2), (192, 2), (384, 6), (768, 2)]):
        x = layer_norm(weight, patches(weight, x, 2 if stage else 4, width))
        for block in range(blocks):
            x += window_attention(weight, layer_norm(weight, x), 3 * (block % 2))
            x += perceptron(weight, layer_norm(weight, x), 4 * width)
    return dense(weight, layer_norm(weight, x).mean((1, 2)), 1000)


def mlp_mixer(weight: Weight, x: Array) -> Array:
    """Perceptrons over the patches and over the channels, by turns."""
    x = patches(weight, x, 16, 768).reshape(x.shape[0], -1, 768)
    for _ in range(12):
        x += perceptron(weight, layer_norm(weight, x).swapaxes(1, 2), 384).swapaxes(1, 2)
        x += perceptron(weight, layer_norm(weight, x), 3072)
    return dense(weight, layer_norm(weight, x).mean(1), 1000)


def wavenet(weight: Weight, x: Array) -> Array:
    """Gated causal filters over a second of audio, with dilations of up to 512."""
    x = dense(weight, x, 128)
    skips = []
    for layer in range(20):
        dilation = 2 ** (layer % 10)
        signal, gate = jnp.split(weight(256) + jax.lax.conv_general_dilated(
            x, weight(2, 128, 256), (1,), [(dilation, 0)], rhs_dilation=(dilation,),
            dimension_numbers=("NWC", "WIO", "NWC")), 2, axis=-1)
        gated = jnp.tanh(signal) * jax.nn.sigmoid(gate)
        skips.append(dense(weight, gated, 256))
        x += dense(weight, gated, 128) if layer < 19 else 0
    summed = jax.nn.relu(sum(skips[1:], skips[0]))
    return dense(weight, jax.nn.relu(dense(weight, summed, 256)), 256)


def point_graph(weight: Weight, x: Array) -> Array:
    """Edge convolutions over each point's 20 nearest neighbors, found anew in each layer."""
    layers = []
    for width in (64, 64, 128, 256):
        nearness = 2 * jnp.einsum("bpc,bqc->bpq", x, x) - (x * x).sum(-1)[:, None]
        neighbors = jax.vmap(lambda points, at: points[at])(x, jax.lax.top_k(nearness, 20)[1])
        own = jnp.broadcast_to(x[:, :, None], neighbors.shape)
        edges = jnp.concatenate([neighbors - own, own], -1)
        x = jax.nn.leaky_relu(dense(weight, edges, width), 0.2).max(2)
        layers.append(x)
    x = jax.nn.leaky_relu(dense(weight, jnp.concatenate(layers, -1), 1024), 0.2)
    return dense(weight, jnp.concatenate([x.max(1), x.mean(1)], -1), 40)
