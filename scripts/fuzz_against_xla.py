#!/usr/bin/env python3
"""Runs a sample of hlo-fuzz's modules on the simulated device and on real XLA, and compares.

    bazel build //tools:hlo-fuzz //tools:hlo-run
    "$XLA_ENV/bin/python" scripts/fuzz_against_xla.py --seed 0 --modules 200
"""

import argparse
import collections
import multiprocessing
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

TOOLS = Path(__file__).resolve().parent.parent / "bazel-bin" / "tools"
# hlo-run's bounds on the relative L2 error. Both sides may be that far from the precise answer.
BOUNDS = {"bf16[": 1e-2, "f16[": 2e-3, "f32[": 1e-4}
LESS_PRECISION = re.compile(r"--xla_tensix_(math_fidelity|\w+_format|f32_matmul)=")


def arrays_in(path: Path) -> list[Any]:
    if not path.exists():
        return []
    with np.load(path) as archive:
        return [archive[key] for key in sorted(archive.files, key=lambda key: int(key[3:]))]


def run_on_xla(text: str, arguments: list[Any]) -> list[Any]:
    import jax
    from jax._src.lib import _jax
    from jax.extend.backend import get_backend

    jax.config.update("jax_enable_x64", True)
    # Aliases would have XLA write to NumPy's memory, and layouts do not change values.
    proto = _jax.hlo_module_from_text(
        "HloModule m\n" + text.split("HloModule")[1].split("\n", 1)[1]
    ).as_serialized_hlo_module_proto()
    shapes = _jax.XlaComputation(proto).program_shape().parameter_shapes()
    backend = get_backend("cpu")
    compiled = backend.compile_and_load(
        _jax.mlir.hlo_to_stablehlo(proto), backend.devices()[:1], _jax.CompileOptions())
    buffers = [jax.device_put(x.astype(shape.numpy_dtype())) for x, shape in zip(arguments, shapes)]
    return [np.asarray(result) for result in compiled.execute(buffers)]


def run_on_device(file: Path) -> list[Any]:
    outputs = file.with_suffix(".out.npz")
    flags = shlex.split(file.read_text().split("\n")[0].split("hlo-run")[1])
    flags = [flag for flag in flags if not LESS_PRECISION.match(flag)]
    subprocess.run([TOOLS / "hlo-run", *(flag.replace("%s", str(file)) for flag in flags),
                    f"--outputs={outputs}", "--reference=none"],
                   check=True, stdout=subprocess.DEVNULL)
    return arrays_in(outputs)


def agree(ours: Any, theirs: Any, bound: float) -> bool:
    if ours.dtype.kind != "f":
        return bool(np.array_equal(ours, theirs))
    ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    finite = np.isfinite(theirs)
    error = np.linalg.norm(ours[finite] - theirs[finite])
    return bool(np.array_equal(ours[~finite], theirs[~finite], equal_nan=True)
                and error <= 2 * bound * np.linalg.norm(theirs[finite]))


class Xla:
    """Real XLA in a process of its own, since it aborts on some valid modules."""

    def __init__(self) -> None:
        self.pool = self.new_pool()

    @staticmethod
    def new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def run(self, text: str, arguments: list[Any]) -> list[Any]:
        try:
            return self.pool.submit(run_on_xla, text, arguments).result()
        except BrokenExecutor:
            self.pool = self.new_pool()
            raise


def compare(file: Path, xla: Xla) -> tuple[str, str]:
    text = file.read_text()
    try:
        theirs = xla.run(text, arrays_in(Path(f"{file}.npz")))
    except RuntimeError as error:
        return "not run by XLA", str(error).split("\n")[0][:100]
    bound = max((bound for name, bound in BOUNDS.items() if name in text), default=0)
    wrong = [f"out{i}" for i, pair in enumerate(zip(run_on_device(file), theirs, strict=True))
             if not agree(pair[0], pair[1], bound)]
    return ("differ", " ".join(wrong)) if wrong else ("agree", "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--modules", type=int, default=200)
    options = parser.parse_args()
    if not all((TOOLS / tool).exists() for tool in ("hlo-fuzz", "hlo-run")):
        parser.error("build //tools:hlo-fuzz and //tools:hlo-run first")
    counts: collections.Counter[str] = collections.Counter()
    xla = Xla()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([TOOLS / "hlo-fuzz", f"--seed={options.seed}",
                        f"--modules={options.modules}", f"--write_to={folder}"], check=True)
        for seed in range(options.seed, options.seed + options.modules):
            outcome, detail = compare(Path(folder) / f"seed_{seed}.hlo", xla)
            counts[outcome] += 1
            if outcome != "agree":
                print(f"seed {seed}: {outcome}: {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return 1 if counts["differ"] else 0


if __name__ == "__main__":
    sys.exit(main())
