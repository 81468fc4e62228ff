#!/usr/bin/env python3
"""Times our readers and jaxlib's on the same files, in turns, and prints the best of each.

A file that ends in .mlir or .mlirbc is StableHLO, which both turn into HLO.

    bazel build //benchmarks/parse:time_parser
    "$XLA_ENV/bin/python" benchmarks/parse/run.py FILE...
"""

import argparse
import functools
import subprocess
import timeit
from pathlib import Path

from jax._src.lib import _jax

TIME_PARSER = Path(__file__).resolve().parents[2] / "bazel-bin/benchmarks/parse/time_parser"
TURNS = 3
RUNS = 7


def our_seconds(file: Path) -> float:
    return float(subprocess.check_output([str(TIME_PARSER), str(file), str(RUNS)]))


def xla_seconds(file: Path) -> float:
    if file.suffix.startswith(".mlir"):
        read = functools.partial(_jax.mlir.mlir_module_to_xla_computation, file.read_bytes(),
                                 use_tuple_args=False, return_tuple=False)
    else:
        read = functools.partial(_jax.hlo_module_from_text, file.read_text())
    return min(timeit.repeat(read, number=1, repeat=RUNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    if not TIME_PARSER.exists():
        parser.error("build //benchmarks/parse:time_parser first")
    print(f"{'module':32} {'KiB':>8} {'ours, ms':>10} {'XLA, ms':>10} {'ratio':>7}")
    for file in files:
        turns = [(our_seconds(file), xla_seconds(file)) for _ in range(TURNS)]
        ours, xla = (1000 * min(seconds) for seconds in zip(*turns))
        size = file.stat().st_size / 1024
        print(f"{file.name:32} {size:8.0f} {ours:10.3f} {xla:10.3f} {xla / ours:7.1f}", flush=True)


if __name__ == "__main__":
    main()
