#!/usr/bin/env python3
"""Measures every speed target, with real XLA (from $XLA_ENV) timed in the same run.

Device times are simulated. The status is 1 if a target is missed or could not be measured.
"""

import argparse
import functools
import json
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measuring import Failure, Run, float_arrays, hlo_run, ttsim_seconds, with_xla, xla_seconds

TILE_PRODUCT_FLOPS = 2 * 32**3
# The peak FLOPs and bytes in a second. At the default precision, a core takes 48 cycles for a tile
# product on Wormhole, and 64 on Blackhole.
PEAKS = {"wormhole": (64 * 1e9 / 48 * TILE_PRODUCT_FLOPS, 288e9),
         "blackhole": (110 * 1.35e9 / 64 * TILE_PRODUCT_FLOPS, 512e9)}
# The mean and the worst share of the roofline that a suite should reach, by its folder's name.
SHARES = {"full": (0.6, 0.35), "wide": (0.25, 0.04)}
OTHER_SHARES = (0.2, 0.02)
DRAM_BYTES = 12 << 30

NARROW_WEIGHTS = "--xla_tensix_weight_format=bfp8"
NARROW = (NARROW_WEIGHTS, "--xla_tensix_activation_format=bfp8",
          "--xla_tensix_math_fidelity=lofi")
LEAST_CORRELATION = 0.98


class Silicon(NamedTuple):
    """A figure for hand-tuned kernels on an n150, from tt-metal's models/README.md at 02068156."""

    rate: float
    unit: str
    items_per_run: int
    small_case: str


SILICON = {
    "resnet50": Silicon(4700, "images/s", 16, "resnet"),
    "vit_base": Silicon(1370, "images/s", 8, "vit"),
    "bert_large": Silicon(270, "sentences/s", 8, "bert"),
    "llama_8b_decode": Silicon(26, "tokens/s/user", 1, "llama_decode"),
    "llama_1b_decode": Silicon(80.5, "tokens/s/user", 1, "llama_decode"),
    "mobilenet_v2_b10": Silicon(3030, "images/s", 10, "mobilenet_v2"),
    "unet_480x640": Silicon(60, "images/s", 1, "unet"),
    "yolov8s_640": Silicon(215, "images/s", 1, "yolov8"),
    "segformer_b0_512": Silicon(132, "images/s", 1, "segformer"),
    "mamba_2_8b_decode": Silicon(14.1, "tokens/s/user", 1, "mamba_decode"),
}


class Scoreboard:
    """Each part of PARTS is a method, whose docstring is its heading."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.folders: list[Path] = options.folders
        self.small: Path | None = options.small
        self.layers: int = options.layers
        self.ttsim: Path | None = options.ttsim
        self.scratch = scratch
        self.work = {name: row | {"folder": folder} for folder in self.folders
                     for name, row in json.loads((folder / "work.json").read_text()).items()
                     if re.search(options.only, name)}
        self.misses = 0

    def row(self, name: str, figures: str, meets_target: bool = True) -> None:
        self.misses += not meets_target
        print(f"  {name:22}{figures}{'' if meets_target else '  MISSED'}", flush=True)

    def for_each(self, names: list[str], measure: Callable[[str], None]) -> None:
        for name in filter(self.work.__contains__, names):
            try:
                measure(name)
            except Failure as failure:
                self.row(name, str(failure), meets_target=False)

    def module(self, name: str) -> Path:
        return Path(self.work[name]["folder"], f"{name}.hlo")

    def fits(self, name: str) -> bool:
        return bool(self.work[name]["argument_bytes"] <= DRAM_BYTES)

    def suite(self, folder: Path) -> list[str]:
        return [name for name, row in self.work.items() if row["folder"] == folder]

    @functools.cache
    def time_alone(self, name: str, device: str) -> Run:
        flags = [] if self.fits(name) else [NARROW_WEIGHTS]
        return hlo_run(self.module(name), "--timing_only", f"--xla_tensix_device={device}", *flags)

    def share(self, name: str, device: str = "wormhole") -> float:
        work, (flops, traffic) = self.work[name], PEAKS[device]
        least = max(work["matrix_flops"] / flops,
                    (work["argument_bytes"] + work["result_bytes"]) / traffic)
        return float(least / self.time_alone(name, device).report["device_seconds"])

    def roofline(self) -> None:
        """Share of the roofline on Wormhole, and Blackhole's of its own: 0.8 times that"""
        shares: list[tuple[float, float]] = []

        def measure(name: str) -> None:
            shares.append((self.share(name), self.share(name, "blackhole")))
            seconds = self.time_alone(name, "wormhole").report["device_seconds"]
            self.row(name, f"{shares[-1][0]:6.1%}  {1e3 * seconds:7.3f} ms; Blackhole "
                     f"{shares[-1][1]:5.1%}", shares[-1][0] >= worst)

        for folder in self.folders:
            target, worst = SHARES.get(folder.name, OTHER_SHARES)
            print(f" {folder.name}: a mean of {target:.0%}, and {worst:.0%} at worst")
            shares.clear()
            self.for_each(list(filter(self.fits, self.suite(folder))), measure)
            if shares:
                mean, blackhole = map(statistics.geometric_mean, zip(*shares))
                self.row("geometric mean", f"{mean:6.1%}", mean >= target)
                self.row("Blackhole's", f"{blackhole:6.1%}  {blackhole / mean:.2f} times",
                         blackhole >= 0.8 * mean)

    def correlation(self, case: Path, *flags: str) -> float:
        """Of the result that agrees least with XLA's."""
        outputs = self.scratch / "small.npz"
        hlo_run(case / "module.hlo", f"--inputs={case / 'inputs.npz'}", f"--outputs={outputs}",
                "--reference=none", *flags)
        ours = float_arrays(outputs)
        return min(statistics.correlation(ours[key], expected)
                   for key, expected in float_arrays(case / "expected.npz").items())

    def silicon(self) -> None:
        """Throughput against hand-tuned silicon: a mean of 1.6 times, and 1 at worst"""
        print(f"  With {' '.join(NARROW)}.\n  The small model must keep a correlation of "
              f"{LEAST_CORRELATION}. Our Llamas hold 256 cached tokens, and the vendor's 128.")
        ratios = []

        def measure(name: str) -> None:
            vendor = SILICON[name]
            folder = self.work[name]["folder"]
            beside = "wide_small" if folder.name == "wide" else "small"
            small = self.small or folder.with_name(beside)
            correlation = self.correlation(small / vendor.small_case, *NARROW)
            report = hlo_run(self.module(name), "--timing_only", *NARROW).report
            rate = vendor.items_per_run / report["device_seconds"]
            ratios.append(rate / vendor.rate)
            self.row(name, f"{ratios[-1]:5.2f}x  {rate:.1f} of {vendor.rate} {vendor.unit}, "
                     f"correlation {correlation:.4f}",
                     ratios[-1] >= 1 and correlation >= LEAST_CORRELATION)

        self.for_each(list(SILICON), measure)
        if ratios:
            mean = statistics.geometric_mean(ratios)
            self.row("geometric mean", f"{mean:5.2f}x", mean >= 1.6)

    def compile(self) -> None:
        """Text to executable, for over 1,000 instructions: 10 times as fast as XLA:CPU"""
        def measure(name: str) -> None:
            ours = self.time_alone(name, "wormhole").report["compile_seconds"]
            xla = xla_seconds("compile", self.module(name))
            self.row(name, f"{xla / ours:5.1f}x  {ours:.3f} s, XLA {xla:.3f} s", xla >= 10 * ours)

        self.for_each([name for name in self.work if self.work[name]["instructions"] > 1000],
                      measure)

    def against_xla(self, name: str, *flags: str) -> tuple[float, float]:
        ours = hlo_run(self.module(name), "--reference=none", *flags).report["simulate_seconds"]
        return ours, xla_seconds("run", self.module(name))

    def simulate(self) -> None:
        """Simulating with values: at most 8 times as long as XLA:CPU's run, or 1.7 if ideal"""
        def measure(name: str) -> None:
            for arithmetic, most in (("chip", 8), ("ideal", 1.7)):
                ours, xla = self.against_xla(name, f"--xla_tensix_arithmetic={arithmetic}")
                self.row(f"{name}, {arithmetic}",
                         f"{ours / xla:5.1f}x  {ours:.2f} s, XLA {xla:.2f} s", ours <= most * xla)

        self.for_each(["resnet50"], measure)

    def products(self) -> None:
        """Tile products simulated in a second of the host's: 200 times ttsim's"""
        if self.ttsim is None:
            raise Failure("give --ttsim")
        small = self.scratch / "matmul_512.hlo"
        small.write_text(self.module("matmul_2048").read_text().replace("2048", "512"))
        theirs = (512 // 32) ** 3 / ttsim_seconds(self.ttsim, small)

        def measure(name: str) -> None:
            seconds = hlo_run(self.module(name), "--reference=none").report["simulate_seconds"]
            ours = self.work[name]["matrix_flops"] / TILE_PRODUCT_FLOPS / seconds
            self.row(name, f"{ours / theirs:5.0f}x  {ours:,.0f}, ttsim {theirs:,.0f}",
                     ours >= 200 * theirs)

        self.for_each(["matmul_2048", "matmul_4096"], measure)

    def timing(self) -> None:
        """--timing_only, with compilation: 3 s and 1 GB"""
        def measure(name: str) -> None:
            _, seconds, peak = self.time_alone(name, "wormhole")
            self.row(name, f"{seconds:5.2f} s  {peak / 1e6:.0f} MB", seconds <= 3 and peak <= 1e9)

        self.for_each(list(self.work), measure)

    def scaling(self) -> None:
        """An encoder with 10 times the layers: 12 times the compile time and memory"""
        counts = [str(self.layers), str(10 * self.layers)]
        with_xla("models/generate.py", str(self.scratch), "--layers", *counts)
        few, many = (hlo_run(self.scratch / f"layers_{n}.hlo", "--timing_only") for n in counts)
        for name, unit, before, after in [
            ("compile time", "s", few.report["compile_seconds"], many.report["compile_seconds"]),
            ("peak memory", "MB", few.peak_bytes / 1e6, many.peak_bytes / 1e6),
        ]:
            self.row(name, f"{after / before:5.1f}x  {before:.3g} {unit} for {counts[0]} layers, "
                     f"{after:.3g} for {counts[1]}", after <= 12 * before)

    def accuracy(self) -> None:
        """Relative L2 error at full size, from a finite reference that is not constant: 0.05"""
        def measure(name: str) -> None:
            outputs = self.scratch / "full.npz"
            comparison = hlo_run(self.module(name), "--tolerance=0.05",
                                 f"--outputs={outputs}").report["comparison"]
            varies = all(min(values) < max(values) for values in float_arrays(outputs).values())
            self.row(name, f"{comparison['error']:.4f}  {comparison['verdict']}"
                     f"{'' if varies else ', but constant'}",
                     varies and comparison["verdict"] == "match")

        self.for_each(["resnet50", "vit_base", "unet_block", "attention_4096", "group_norm_vae"],
                      measure)

    def verdicts(self) -> None:
        """Each wide model at full size, against the interpreter: a match"""
        def measure(name: str) -> None:
            comparison = hlo_run(self.module(name)).report["comparison"]
            self.row(name, f"{comparison['error']:.4f}  {comparison['verdict']}",
                     comparison["verdict"] == "match")

        self.for_each([name for name, row in self.work.items() if row["folder"].name == "wide"],
                      measure)


# Those that read large arrays come after those that measure memory.
PARTS = ["timing", "roofline", "scaling", "silicon", "compile", "products", "simulate", "accuracy",
         "verdicts"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER",
                        help="holds NAME.hlo files and their work.json")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART",
                        help=f"some of: {', '.join(PARTS)}")
    parser.add_argument("--only", default="", metavar="RE", help="the modules whose names match")
    parser.add_argument("--small", type=Path, help="holds the small models, each a folder with "
                        "module.hlo, inputs.npz and expected.npz; by default small or "
                        "wide_small, beside FOLDER")
    parser.add_argument("--layers", type=int, default=12, help="of the shallower model in scaling")
    parser.add_argument("--ttsim", type=Path, help="Wormhole's libttsim.so, for the part products")
    options = parser.parse_args()
    for folder in options.folders:
        if not (folder / "work.json").is_file():
            parser.error(f"{folder} has no work.json; benchmarks/models/generate.py writes one")

    with tempfile.TemporaryDirectory() as scratch:
        board = Scoreboard(options, Path(scratch))
        if not board.work:
            parser.error(f"no module's name matches {options.only}")
        for part in filter(options.parts.__contains__, PARTS):
            measure = getattr(board, part)
            print(measure.__doc__, flush=True)
            try:
                measure()
            except Failure as failure:
                board.row(part, str(failure), meets_target=False)
    print(f"Targets missed: {board.misses}")
    return 1 if board.misses else 0


if __name__ == "__main__":
    sys.exit(main())
