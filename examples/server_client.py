#!/usr/bin/env python3
"""Compiles a layer on a server, places its weights there once, and sends it batches.

    hlo-serve --listen=127.0.0.1:8490 &
    python3 examples/server_client.py 127.0.0.1:8490
"""

import sys

import numpy as np
import tilewright

LAYER = """
HloModule layer
ENTRY main {
  weights = f32[256,128] parameter(0)
  batch = f32[64,256] parameter(1)
  product = f32[64,128] dot(batch, weights), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT activated = f32[64,128] tanh(product)
}
"""


def main(address: str) -> None:
    random = np.random.default_rng(0)
    weights = random.standard_normal((256, 128), np.float32) / 16

    with tilewright.Server(address) as server:
        for grid in ("1x1", "2x2", "4x4"):
            program = tilewright.compile(LAYER, server=server,
                                         compiler_options={"xla_tensix_grid": grid})
            print(f"{grid} cores: {program.estimate().device_seconds * 1e6:.1f} us, simulated")

        on_device = program.put(0, weights)
        for _ in range(3):
            batch = random.standard_normal((64, 256), np.float32)
            result = program(on_device, batch)
            np.testing.assert_allclose(result, np.tanh(batch @ weights), atol=1e-4)
        print("3 batches match NumPy")

        try:
            program(on_device, batch.T)
        except tilewright.Error as error:
            print(f"A bad call fails alone, with {error.code}: {error}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
