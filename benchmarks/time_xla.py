#!/usr/bin/env python3
"""Prints the seconds that XLA:CPU takes to compile an HLO file, or to run it.

    "$XLA_ENV/bin/python" benchmarks/time_xla.py compile|run FILE
"""

import argparse
import timeit
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax._src.lib import _jax
from jax.extend.backend import get_backend

RUNS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["compile", "run"])
    parser.add_argument("file", type=Path)
    options = parser.parse_args()

    # jaxlib compiles only StableHLO. The conversion is not counted against it.
    proto = _jax.hlo_module_from_text(options.file.read_text()).as_serialized_hlo_module_proto()
    stablehlo = _jax.mlir.hlo_to_stablehlo(proto)
    cpu = get_backend("cpu")

    def compile_module() -> Any:
        return cpu.compile_and_load(stablehlo, cpu.devices()[:1], _jax.CompileOptions())

    if options.what == "compile":
        print(timeit.timeit(compile_module, number=1))
        return
    executable = compile_module()
    # Small and positive, so that nothing overflows or becomes subnormal.
    arguments = [jax.device_put(np.full(shape.dimensions(), 0.01).astype(shape.numpy_dtype()))
                 for shape in _jax.XlaComputation(proto).program_shape().parameter_shapes()]
    print(min(timeit.repeat(lambda: jax.block_until_ready(executable.execute(arguments)),
                            number=1, repeat=RUNS)))


if __name__ == "__main__":
    main()
