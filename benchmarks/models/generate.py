#!/usr/bin/env python3
"""Writes full-size modules, and a work.json of what each must do at least, into a folder.

    "$XLA_ENV/bin/python" benchmarks/models/generate.py FOLDER
"""

import argparse
import functools
import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import networks
from jax._src.core import jaxprs_in_params

Network = Callable[[networks.Weight, jax.Array], jax.Array]
SPECTROGRAM = (1, 3000, 80)
MODELS: dict[str, tuple[Network, tuple[int, ...]]] = {
    "mobilenet_v2": (networks.mobilenet_v2, (16, 224, 224, 3)),
    "speech_encoder": (networks.speech_encoder, SPECTROGRAM),
    "switch_decoder": (networks.switch_decoder, (4, 512, 768)),
    "resnet18": (networks.resnet18, (16, 224, 224, 3)),
    "convnext_tiny": (networks.convnext_tiny, (8, 224, 224, 3)),
    "swin_tiny": (networks.swin_tiny, (8, 224, 224, 3)),
    "mlp_mixer": (networks.mlp_mixer, (16, 224, 224, 3)),
    "wavenet": (networks.wavenet, (2, 16000, 256)),
    "point_graph": (networks.point_graph, (8, 1024, 3)),
}


def tensor(shape: tuple[int, ...]) -> Any:
    return jax.ShapeDtypeStruct(shape, jnp.bfloat16)


def weights_of(network: Network, x: Any) -> list[Any]:
    weights = []

    def note(*shape: int) -> jax.Array:
        weights.append(tensor(shape))
        return jnp.zeros(shape, jnp.bfloat16)

    jax.eval_shape(functools.partial(network, note), x)
    return weights


def products_per_element(equation: Any) -> int:
    numbers = equation.params.get("dimension_numbers")
    if equation.primitive is jax.lax.dot_general_p:
        return int(math.prod(equation.invars[0].aval.shape[d] for d in numbers[0][0]))
    if equation.primitive is jax.lax.conv_general_dilated_p:
        return int(math.prod(equation.invars[1].aval.shape[d] for d in numbers.rhs_spec[1:]))
    return 0


def matrix_flops(jaxpr: Any) -> int:
    return sum(2 * products_per_element(equation) * equation.outvars[0].aval.size
               + sum(map(matrix_flops, jaxprs_in_params(equation.params)))
               for equation in jaxpr.eqns)


def write(file: Path, network: Network, input_shape: tuple[int, ...]) -> dict[str, int]:
    def apply(weights: list[jax.Array], x: jax.Array) -> jax.Array:
        remaining = iter(weights)
        return network(lambda *_: next(remaining), x)

    x = tensor(input_shape)
    weights = weights_of(network, x)
    traced = jax.jit(apply).trace(weights, x)
    text = traced.lower().as_text(dialect="hlo").replace("jit_apply", file.stem, 1)
    file.write_text(text)
    return {
        "instructions": len(re.findall(r"^  .* = ", text, re.MULTILINE)),
        "matrix_flops": matrix_flops(traced.jaxpr.jaxpr),
        "argument_bytes": sum(2 * argument.size for argument in [*weights, x]),
        "result_bytes": 2 * traced.jaxpr.out_avals[0].size,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--layers", type=int, nargs="+", metavar="N",
                        help="write only the speech encoder, as layers_N.hlo for each N")
    options = parser.parse_args()
    models = MODELS if options.layers is None else {
        f"layers_{count}": (functools.partial(networks.speech_encoder, layers=count), SPECTROGRAM)
        for count in options.layers}
    options.folder.mkdir(parents=True, exist_ok=True)
    work = {name: write(options.folder / f"{name}.hlo", *model) for name, model in models.items()}
    (options.folder / "work.json").write_text(json.dumps(work, indent=1) + "\n")


if __name__ == "__main__":
    main()
