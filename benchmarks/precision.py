#!/usr/bin/env python3
"""Sets hlo-tune's choice beside the best uniform setting, on trained models.

    bazel build //tools:hlo-run //tools:hlo-tune
    "$XLA_ENV/bin/python" benchmarks/models/train.py FOLDER
    "$XLA_ENV/bin/python" benchmarks/precision.py FOLDER

hlo-tune gets half of each model's sets of inputs. Every correlation is from the other half, and is
that of hlo-run's results with XLA's. The best uniform setting is the fastest of all that meets the
budget there. The last column has the fastest of all, whatever its error, which about bounds what a
mix can gain. It exits with 1 while a target is missed.
"""

import argparse
import functools
import itertools
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import HLO_RUN, hlo_run

BUDGETS = (0.999, 0.99)
TARGET = 1.15
OPTIONS = {
    "f32_matmul": ("exact", "tf32"),
    "math_fidelity": ("device", "hifi2", "lofi"),
    "weight_format": ("typed", "bfp8", "bfp4"),
    "activation_format": ("typed", "bfp8"),
}
Flags = tuple[str, ...]
UNIFORM = [tuple(f"--xla_tensix_{name}={value}" for name, value in zip(OPTIONS, values))
           for values in itertools.product(*OPTIONS.values())]


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.module = folder / "module.mlir"
        count = len(list(folder.glob("inputs*.npz")))
        self.given, self.unseen = range(count // 2), range(count // 2, count)

    def inputs(self, number: int) -> Path:
        return self.folder / f"inputs{number}.npz"

    @functools.cache
    def seconds(self, flags: Flags) -> float:
        return float(hlo_run(self.module, "--timing_only", *flags).report["device_seconds"])

    @functools.cache
    def correlation(self, flags: Flags) -> float:
        ours = []
        with tempfile.NamedTemporaryFile(suffix=".npz") as outputs:
            for number in self.unseen:
                hlo_run(self.module, f"--inputs={self.inputs(number)}", "--reference=none",
                        f"--outputs={outputs.name}", *flags)
                ours.append(np.load(outputs.name)["out0"])
        theirs = [np.load(self.folder / f"result{number}.npy") for number in self.unseen]
        return float(np.corrcoef(np.ravel(ours), np.ravel(theirs))[0, 1])

    def best_uniform(self, budget: float) -> Flags:
        return next(flags for flags in sorted(UNIFORM, key=self.seconds)
                    if self.correlation(flags) >= budget)

    def tuned(self, budget: float) -> Flags:
        options = self.folder / f"{budget}.options"
        inputs = ",".join(str(self.inputs(number)) for number in self.given)
        subprocess.run([HLO_RUN.with_name("hlo-tune"), self.module, f"--inputs={inputs}",
                        f"--correlation={budget}", f"--o={options}",
                        f"--html={self.folder}/{budget}.html"],
                       env={"XLA_FLAGS": ""}, check=True, capture_output=True)
        return (f"--options_file={options}",)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    models = [Model(module.parent)
              for module in sorted(parser.parse_args().folder.glob("*/module.mlir"))]
    if not models:
        parser.error("the folder has no models; benchmarks/models/train.py writes them")
    print("| Model | Budget | Correlation | Simulated us | Times the best uniform setting's speed "
          "| The same with no budget |\n|---|---|---|---|---|---|")
    gains, bounds, are_within = [], [], True
    for model, budget in itertools.product(models, BUDGETS):
        tuned = model.tuned(budget)
        ours, uniform = model.seconds(tuned), model.seconds(model.best_uniform(budget))
        gains.append(uniform / ours)
        bounds.append(uniform / min(map(model.seconds, UNIFORM)))
        are_within &= model.correlation(tuned) >= budget
        print(f"| `{model.folder.name}` | {budget} | {model.correlation(tuned):.5f} "
              f"| {ours * 1e6:.1f} | {gains[-1]:.3f} | {bounds[-1]:.3f} |", flush=True)
    mean = statistics.geometric_mean(gains)
    print(f"| Geometric mean | | | | {mean:.3f} | {statistics.geometric_mean(bounds):.3f} |")
    sys.exit(0 if are_within and min(gains) >= 1 and mean >= TARGET else 1)


if __name__ == "__main__":
    main()
