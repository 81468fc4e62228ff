#!/usr/bin/python3
"""Runs exports on ttsim, Tenstorrent's simulator, and compares their results with ours bit for bit.

    scripts/check_ttsim.py --ttsim=LIBRARY CASE... [--xla_...=VALUE]...

A case is a module, a folder with module.hlo and inputs.npz, or a folder of such folders. A module
takes the .npz file of its name, or else random arguments. The library decides the chip. The exit
status is 1 if a result differs, or if ttsim or the vendor's compiler refuses a kernel.
"""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from metalium_builds import (
    SCRIPTS, Builder, Json, Program, chip_of, export_module, make_builder, parse_arguments)
from metalium_toolchain import BLACKHOLE, COMPUTE_THREADS, WORMHOLE, Chip, Refused, mover, run

Array = np.ndarray[Any, Any]
CHIPS_BY_PCI_ID = {0x401E: WORMHOLE, 0xB140: BLACKHOLE}
# A kernel that is linked at another address may come out a little longer.
ROOM_TO_GROW = 256


@dataclass(frozen=True)
class Case:
    name: str
    module: Path
    inputs: Path  # It need not exist.


@dataclass(frozen=True)
class Outcome:
    verdict: str  # "equal", "different", "refused" or "slow".
    detail: str


def find_cases(path: Path) -> list[Case]:
    if not path.is_dir():
        return [Case(str(path), path, path.with_suffix(".npz"))]
    return [Case(str(module.parent), module, module.with_name("inputs.npz"))
            for module in sorted(path.rglob("module.hlo"))]


def pci_id(library: Path) -> int:
    ttsim = ctypes.CDLL(str(library))
    ttsim.libttsim_init()
    return int(ttsim.libttsim_pci_config_rd32(0, 0)) >> 16 & 0xFFFF


def type_and_sizes(tensor: Json) -> tuple[str, list[int]]:
    """A dynamic dimension gets about two thirds of its bound."""
    kind, sizes = re.split(r"[][]", tensor["shape"])[:2]
    return kind, [int(size[2:]) * 2 // 3 if size.startswith("<=") else int(size)
                  for size in filter(None, sizes.split(","))]


def random_argument(tensor: Json, random: np.random.Generator) -> Array:
    kind, sizes = type_and_sizes(tensor)
    if kind == "pred":
        return np.asarray(random.integers(0, 2, sizes), bool)
    if kind[0] in "su":
        numpy_type = f"{kind[0].replace('s', 'i')}{max(int(kind[1:]) // 8, 1)}"
        return np.asarray(random.integers(-7 if kind[0] == "s" else 0, 8, sizes), numpy_type)
    if kind.startswith("f8"):  # Raw bytes, below 2 in size.
        return np.asarray(random.integers(0, 256, sizes) & 0xB7, "u1").view("V1")
    values = np.array(random.normal(0, 0.5, sizes), "f2" if kind == "f16" else "f4")
    if kind == "bf16":
        values.view("u4")[...] &= 0xFFFF0000
    return values


def as_exported(array: Array, tensor: Json) -> Array:
    """hlo-run widens a bf16 to an f32, and the export takes and gives its bits."""
    if array.dtype == "V1":
        return np.array(array.view("u1"), order="C")
    if type_and_sizes(tensor)[0] != "bf16":
        return np.array(array, order="C")
    return np.array(array.view("u4") >> np.uint32(16), "u2", order="C")


def difference(actual: Array, expected: Array, tensor: Json) -> str:
    if actual.shape != expected.shape:
        return f"has the sizes {actual.shape}, and ours has {expected.shape}"
    bits = [array.reshape(-1).view(f"u{array.itemsize}")
            for array in [actual, as_exported(expected, tensor)]]
    places = np.flatnonzero(bits[0] != bits[1])
    if places.size == 0:
        return ""
    return (f"differs in {places.size} of {actual.size} elements; element {places[0]} is "
            f"{bits[0][places[0]]:#x}, and ours is {bits[1][places[0]]:#x}")


class Checker:
    def __init__(self, builder: Builder, chip: Chip, arguments: argparse.Namespace,
                 options: list[str]) -> None:
        self.builder = builder
        self.chip = chip
        self.compiler = builder.compilers[chip]
        self.arguments = arguments
        self.options = [f"--xla_tensix_device={chip.name}", *options]
        self.equal_kernels: set[frozenset[Program]] = set()

    def write_firmware(self, export: Path) -> None:
        for processor in [mover("reader", 0, False), mover("writer", 1, False), *COMPUTE_THREADS]:
            (export / f"{processor.name}.firmware").symlink_to(self.compiler.firmware(processor))

    def write_images(self, export: Path, manifest: Json, kernel: Json) -> frozenset[Program]:
        """Each file holds an address and the image for it. They end where the model's L1 begins."""
        first = kernel["core_groups"][0]
        source = export / (first["reader"] or first["compute"] or first["writer"])
        programs = set()
        for number, group in enumerate(kernel["core_groups"]):
            end = manifest["device"]["l1"][0]
            for program in self.builder.programs_of(export, self.chip, kernel, group):
                programs.add(program)
                try:
                    folder = self.builder.build(program)
                except Refused as refusal:
                    raise Refused(f"{kernel['name']}: {program.processor.role}: {refusal}")
                size = self.compiler.size(folder)
                address = (end - size.code - size.data - ROOM_TO_GROW) // 64 * 64
                image = self.compiler.image_at(address, program.processor, folder)
                if address + len(image) > end:
                    raise Refused(f"{kernel['name']}: its images overlap")
                source.with_name(f"{number}.{program.processor.name}").write_bytes(
                    address.to_bytes(4, "little") + image)
                end = address
        return frozenset(programs)

    def build_host(self, export: Path) -> Path:
        """The export's own host program, with ttsim in place of its card."""
        sources = [export / "model.cpp", *sorted(export.glob("tilewright/*.cpp"))]
        objects = [self.builder.host_object(export, source)
                   for source in sources if source.name != "card.cpp"]
        objects.append(self.builder.host_object(
            export, SCRIPTS / "ttsim/card.cpp", "-O1", f"-DARCH_{self.chip.name.upper()}",
            f"-DTILEWRIGHT_COLUMNS={','.join(map(str, self.chip.columns))}",
            f"-DTILEWRIGHT_ROWS={','.join(map(str, self.chip.rows))}",
            *(f"-isystem{folder}" for folder in self.compiler.include_folders())))
        program = export / "run-model"
        run(self.builder.host.command[0], *objects, self.arguments.ttsim, "-o", program)
        return program

    def write_arguments(self, case: Case, export: Path, manifest: Json) -> Path:
        tensors = {f"arg{leaf}": manifest["tensors"][tensor]
                   for leaf, tensor in enumerate(manifest["arguments"])}
        inputs = case.inputs
        if not inputs.exists():
            inputs, random = export / "inputs.npz", np.random.default_rng(0)
            np.savez(inputs, **{key: random_argument(tensors[key], random) for key in tensors})
        with np.load(inputs) as given:
            for key, tensor in tensors.items():
                np.save(export / f"{key}.npy", as_exported(given[key], tensor))
        return inputs

    def compare(self, case: Case, export: Path) -> Outcome:
        manifest = export_module(self.arguments.hlo_opt, case.module, export, self.options)
        if chip_of(manifest) != self.chip:
            raise Refused(f"the library is a {self.chip.name}, and the device is not")
        inputs = self.write_arguments(case, export, manifest)
        run(self.arguments.hlo_opt.with_name("hlo-run"), case.module, f"--inputs={inputs}",
            f"--outputs={export}/ours.npz", "--reference=none", *self.options)
        self.write_firmware(export)
        kernels = [self.write_images(export, manifest, kernel) for kernel in manifest["kernels"]]
        command = [self.build_host(export), export, export]
        start = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True, errors="replace",
                              timeout=self.arguments.timeout, check=False)
        seconds = time.monotonic() - start
        if done.returncode != 0:  # The card names each kernel as it starts.
            raise Refused("\n".join((done.stdout.splitlines()[-2:] + done.stderr.splitlines())))
        with np.load(export / "ours.npz") as ours:
            for leaf, tensor in enumerate(manifest["results"]):
                if how := difference(np.load(export / f"out{leaf}.npy"), ours[f"out{leaf}"],
                                     manifest["tensors"][tensor]):
                    return Outcome("different", f"out{leaf} {how}")
        self.equal_kernels.update(kernels)
        return Outcome("equal", f"{len(kernels)} kernels, {seconds:.1f} s on ttsim")

    def check(self, case: Case) -> Outcome:
        with tempfile.TemporaryDirectory() as export:
            try:
                return self.compare(case, Path(export))
            except Refused as refusal:
                return Outcome("refused", str(refusal).rstrip())
            except subprocess.TimeoutExpired:
                return Outcome("slow", f"no result in {self.arguments.timeout:g} s")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--ttsim", required=True, type=lambda text: Path(text).resolve(),
                        help="libttsim.so, for one Wormhole or one Blackhole")
    parser.add_argument("--timeout", type=float, default=600, help="seconds on ttsim for a case")
    arguments, options = parse_arguments(parser)
    for path in [arguments.ttsim, *arguments.cases]:
        if not path.exists():
            parser.error(f"{path} does not exist")
    cases = [case for path in arguments.cases for case in find_cases(path)]
    if not cases:
        parser.error("those folders hold no module.hlo")
    with ProcessPoolExecutor(1) as apart:  # ttsim ends its process at any error.
        chip = CHIPS_BY_PCI_ID.get(apart.submit(pci_id, arguments.ttsim).result())
    if chip is None:
        parser.error(f"{arguments.ttsim} is neither a Wormhole nor a Blackhole")

    checker = Checker(make_builder(arguments), chip, arguments, options)
    verdicts: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for case, outcome in zip(cases, pool.map(checker.check, cases)):
            verdicts[outcome.verdict] += 1
            print(f"{outcome.verdict:10}{case.name}: {outcome.detail}", flush=True)
    print(f"{chip.name}: {verdicts['equal']} of {len(cases)} cases are equal bit for bit, "
          f"with {len(checker.equal_kernels)} distinct kernels")
    return 0 if verdicts["equal"] == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
