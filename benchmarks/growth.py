#!/usr/bin/env python3
"""Times hlo-opt on each shape in which a module can grow, at two sizes that are 10 times apart.

    bazel build //tools:hlo-opt
    benchmarks/growth.py [SHAPE...]

The chain goes through algsimp, cse and dce, and the others through all passes that need no device.
Seconds are those of the CPU, and memory is the peak resident set.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

HLO_OPT = Path(__file__).resolve().parent.parent / "bazel-bin" / "tools" / "hlo-opt"
ENTRY = "ENTRY main {\n  x0 = f32[8] parameter(0)"


def chain(n: int) -> Iterator[str]:
    """Of every four links, algsimp removes two."""
    yield ENTRY
    for i in range(n):
        link = ("tanh(x{0})", "negate(x{0})", "negate(x{0})", "add(x{0}, x0)")[i % 4]
        yield f"  x{i + 1} = f32[8] {link.format(i)}"
    yield "}"


def fan_out(n: int) -> Iterator[str]:
    yield ENTRY
    for i in range(n):
        yield f"  c{i} = f32[] constant({i // 2})"
        yield f"  y{i} = f32[9] pad(x0, c{i}), padding=0_1"
    yield f"  ROOT all = f32[{9 * n}] concatenate({', '.join(f'y{i}' for i in range(n))}),"
    yield "    dimensions={0}\n}"


def computations(n: int) -> Iterator[str]:
    for i in range(n):
        yield f"f{i} {{\n  p{i} = f32[8] parameter(0)\n  ROOT r{i} = f32[8] tanh(p{i})\n}}"
    yield ENTRY
    for i in range(n):
        yield f"  x{i + 1} = f32[8] call(x{i}), to_apply=f{i}"
    yield "}"


def nested_calls(n: int) -> Iterator[str]:
    for i in range(n):
        root = f"call(p{i}), to_apply=f{i - 1}" if i else "tanh(p0)"
        yield f"f{i} {{\n  p{i} = f32[8] parameter(0)\n  ROOT r{i} = f32[8] {root}\n}}"
    yield f"{ENTRY}\n  ROOT y = f32[8] call(x0), to_apply=f{n - 1}\n}}"


def loop_state(n: int) -> Iterator[str]:
    state = f"s = (s32[]{', f32[8]' * n}) parameter(0)\n  i = get-tuple-element(s), index=0"
    yield f"goes_on {{\n  {state}\n  ROOT r = compare(i, s32[] constant(3)), direction=LT\n}}"
    yield f"body {{\n  {state}\n  j = add(i, s32[] constant(1))"
    for i in range(n):
        yield f"  g{i} = get-tuple-element(s), index={i + 1}\n  y{i} = tanh(g{i})"
    yield f"  ROOT r = tuple(j, {', '.join(f'y{i}' for i in range(n))})\n}}"
    yield f"ENTRY main {{\n  {state}\n  ROOT w = while(s), condition=goes_on, body=body\n}}"


def constant(n: int) -> Iterator[str]:
    yield f"ENTRY main {{\n  ROOT c = f32[{n}] constant({{"
    yield from (f"{i % 1000}.5," for i in range(n - 1))
    yield "1})\n}"


# With the larger of its two sizes.
SHAPES: dict[str, tuple[Callable[[int], Iterator[str]], int]] = {
    "chain": (chain, 1_000_000),
    "fan-out": (fan_out, 100_000),
    "computations": (computations, 100_000),
    "nested-calls": (nested_calls, 200),
    "loop-state": (loop_state, 100_000),
    "constant": (constant, 5_000_000),
}


def measure(lines: Iterator[str], passes: str) -> tuple[float, float]:
    """Returns seconds and MiB."""
    with tempfile.NamedTemporaryFile("w", suffix=".hlo") as file:
        file.write("HloModule growth\n")
        file.writelines(f"{line}\n" for line in lines)
        file.flush()
        process = subprocess.Popen([HLO_OPT, file.name, passes], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("hlo-opt failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    shapes = parser.parse_args().shapes or list(SHAPES)
    if not HLO_OPT.exists():
        parser.error("build //tools:hlo-opt first")
    if unknown := set(shapes) - set(SHAPES):
        parser.error(f"there is no shape {unknown.pop()}")
    print(f"{'shape':14} {'size':>10} {'seconds':>8} {'MiB':>7}")
    for shape in shapes:
        make, largest = SHAPES[shape]
        passes = "--passes=algsimp,cse,dce" if shape == "chain" else "--platform=transforms"
        for size in (largest // 10, largest):
            seconds, memory = measure(make(size), passes)
            print(f"{shape:14} {size:10,} {seconds:8.2f} {memory:7.0f}", flush=True)


if __name__ == "__main__":
    main()
