#!/usr/bin/python3
"""Builds exports with the host's compiler, runs them on the stand-in for a card, and compares their
results with the simulator's. To try other modules: run_test.py MODULE... [--xla_...=VALUE]...
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

HERE = Path(__file__).absolute().parent
HLO_OPT = os.environ.get("HLO_OPT", "bazel-bin/tools/hlo-opt")
HLO_RUN = os.environ.get("HLO_RUN", "bazel-bin/tools/hlo-run")
COMPILE = f"g++ -std=c++20 -fPIC -Wall -Werror -Wno-unused-variable -I{HERE}/standin"
TYPES = {"pred": "?", "s8": "i1", "s16": "i2", "s32": "i4", "s64": "i8", "u8": "u1", "u16": "u2",
         "u32": "u4", "u64": "u8", "f16": "f2", "bf16": "f4", "f32": "f4"}
# Of the largest element. Ties, the order of sums and the functions differ a little.
TOLERANCES = {"f32": 1e-5, "f16": 2e-3, "bf16": 2e-2}


def call(*command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"


def type_and_sizes(tensor):
    """A dynamic dimension gets about two thirds of its bound."""
    kind, sizes = re.match(r"(\w+)\[(.*?)\]", tensor["shape"]).groups()
    return kind, [int(size[2:]) * 2 // 3 if size.startswith("<=") else int(size)
                  for size in filter(None, sizes.split(","))]


def random_array(kind, sizes, random):
    if kind not in TOLERANCES:
        low, high = (0, 2) if kind == "pred" else (-20, 20)
        return random.integers(low, high, sizes).astype(TYPES[kind])
    values = np.array(random.normal(0, 0.5, sizes), TYPES[kind])
    if kind == "bf16":
        values.view("u4")[...] &= 0xffff0000
    return values


class RunTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def build(self, export):
        """The vendor's headers that the stand-in has no file for are all one."""
        included = "".join(path.read_text() for path in export.glob("tilewright/*.hpp"))
        for name in re.findall(r'#include "(compute_kernel_api/.*|llk_math_trans.*)"', included):
            (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (self.scratch / name).write_text('#include "compute_api.h"\n')
        shared = [HERE / "standin/card.cpp"]
        shared += [path for path in export.glob("tilewright/*.cpp") if path.name != "card.cpp"]
        objects = [self.scratch / f"{source.stem}.o" for source in shared]
        for source, built in zip(shared, objects):
            if not built.exists():
                call(*COMPILE.split(), f"-I{export}", "-c", source, "-o", built)
        call(*COMPILE.split(), "-pie", export / "model.cpp", *objects, "-o", export / "run-model")

    def check(self, module, *options):
        options = ["--xla_tensix_grid=3x2", *options]
        export = Path(tempfile.mkdtemp(dir=self.scratch))
        call(HLO_OPT, module, "--stage=metalium", f"--o={export}", *options)
        self.build(export)
        manifest = json.loads((export / "manifest.json").read_text())
        random = np.random.default_rng(0)
        inputs = {}
        for leaf, tensor in enumerate(manifest["arguments"]):
            kind, sizes = type_and_sizes(manifest["tensors"][tensor])
            array = inputs[f"arg{leaf}"] = random_array(kind, sizes, random)
            np.save(export / f"arg{leaf}.npy",
                    (array.view("u4") >> 16).astype("u2") if kind == "bf16" else array)
        np.savez(export / "inputs.npz", **inputs)
        call(HLO_RUN, module, f"--inputs={export}/inputs.npz", f"--outputs={export}/outputs.npz",
             "--reference=none", *options)
        call(export / "run-model", export, export, STANDIN_COMPILE=f"{COMPILE} -I{self.scratch}")

        with np.load(export / "outputs.npz") as simulated:
            for leaf, tensor in enumerate(manifest["results"]):
                kind = type_and_sizes(manifest["tensors"][tensor])[0]
                actual, expected = np.load(export / f"out{leaf}.npy"), simulated[f"out{leaf}"]
                if kind == "bf16":
                    actual = np.asarray(actual.astype("u4") << np.uint32(16)).view("f4")
                self.assertEqual(actual.shape, expected.shape)
                if kind not in TOLERANCES:
                    np.testing.assert_array_equal(actual, expected, f"out{leaf}")
                    continue
                self.assertTrue(np.isfinite(expected).any() or expected.size == 0, f"out{leaf}")
                largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
                np.testing.assert_allclose(actual, expected, 0, TOLERANCES[kind] * largest,
                                           err_msg=f"out{leaf}")

    def test_products_with_block_float_weights(self):
        self.check(HERE / "products.hlo", "--xla_tensix_weight_format=bfp8")

    def test_a_loop_over_dynamic_sizes_and_narrow_types(self):
        self.check(HERE / "steps.hlo")


def main():
    options = [word for word in sys.argv[1:] if word.startswith("--xla_")]
    modules = [word for word in sys.argv[1:] if word not in options]
    for number, module in enumerate(modules):
        setattr(RunTest, f"test_given_{number}", lambda self, m=module: self.check(m, *options))
    unittest.main(argv=[sys.argv[0], *(["-k", "given"] if modules else [])])


if __name__ == "__main__":
    main()
