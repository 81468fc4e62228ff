#!/usr/bin/env python3
"""Exports modules, and builds every distinct kernel and the host code with TT-Metalium's tools.

    scripts/check_metalium.py FOLDER_OR_MODULE... [--xla_...=VALUE]...

It needs no card, and runs nothing on one. It fails if a program is refused or passes its budget of
code or of data. Results are kept by content, so a second run builds only what has changed.
"""

import argparse
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from metalium_toolchain import (
    BLACKHOLE, COMPUTE_THREADS, WORMHOLE, Cache, Chip, HostCompiler, KernelCompiler, Processor,
    Refused, Size, mover, run)

SCRIPTS = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tilewright"
RELEASE = "0.59"
MANIFEST_VERSION = 1

# Metalium's numbers for the formats that the export's card.cpp gives it.
FORMATS = {"f32": 0, "bf16": 5, "f16": 9, "bfp8": 6, "bfp4": 7, "u32": 8, "u16": 9, "u8": 30}
FIDELITIES = {"lofi": 0, "hifi2": 2, "hifi3": 3, "hifi4": 4}
TILE_SHAPE = {"tile_num_faces": 4, "partial_face": 0, "tile_face_r_dim": 16, "narrow_tile": 0,
              "tile_r_dim": 32, "tile_c_dim": 32}
BUFFERS = 32

Files = tuple[tuple[str, str], ...]  # Names and texts.


@dataclass(frozen=True)
class Program:
    """All that one processor's image is made from."""
    chip: Chip
    processor: Processor
    files: Files


@dataclass
class Findings:
    kernels: set[frozenset[Program]] = field(default_factory=set)
    sizes: dict[Program, Size | None] = field(default_factory=dict)
    hosts: int = 0
    faults: int = 0

    def fault(self, place: str, text: str) -> None:
        self.faults += 1
        print(f"{place}: {text.rstrip()}", file=sys.stderr, flush=True)


def table(kind: str, name: str, values: list[int]) -> str:
    return f"constexpr {kind} {name}[{BUFFERS}] = {{{', '.join(map(str, values))}}};\n"


def without_comments(source: Path) -> str:
    """Programs that differ only in their kernels' names are built once."""
    return re.sub(r"(?m)^//.*$| +//.*$", "", source.read_text())


class Checker:
    def __init__(self, prefix: Path, cache: Cache, jobs: int) -> None:
        self.cache = cache
        self.jobs = jobs
        self.host = HostCompiler(prefix, os.environ.get("CXX", "g++"))
        self.compilers = {
            chip: KernelCompiler(prefix, chip, cache) for chip in [WORMHOLE, BLACKHOLE]}
        self.recipe = [prefix, (SCRIPTS / "metalium_toolchain.py").read_text()]
        self.findings = Findings()
        self.format_tables = functools.cache(self.ask_for_format_tables)

    def ask_for_format_tables(self, *arguments: str) -> dict[str, list[int]]:
        source = SCRIPTS / "metalium_formats.cpp"
        folder = self.cache.get([self.recipe, source.read_text()],
                                lambda made: self.host.link([source], made / "formats"))
        rows = map(str.split, run(folder / "formats", *arguments).splitlines())
        return {name: list(map(int, values)) for name, *values in rows}

    def compute_tables(self, kernel: dict[str, Any], role: str) -> dict[str, str]:
        """The headers that Metalium writes for one of a compute kernel's threads."""
        buffers = kernel["circular_buffers"]
        formats = self.format_tables(str(kernel["dst_bits"]), *(
            f"{FORMATS[buffer['format']]}{'d' * (index in kernel['unpack_to_dst'])}"
            for index, buffer in enumerate(buffers)))
        side, kind = ("pack", "unsigned char") if role == "pack" else ("unpack", "std::int32_t")
        page_bytes = [buffer["page_bytes"] for buffer in buffers]
        return {
            f"{side}_data_format": "".join(
                table(kind, name, values) for name, values in formats.items()
                if name.startswith(side)),
            f"{side}_tile_dims": table("uint16_t", f"{side}_tile_size", page_bytes) + "".join(
                table("uint8_t", f"{side}_{name}", [value] * BUFFERS)
                for name, value in TILE_SHAPE.items()),
            "math_fidelity":
                f"constexpr std::int32_t MATH_FIDELITY = {FIDELITIES[kernel['fidelity']]};\n",
            "math_approx_mode": "constexpr bool APPROX = false;\n",
            "dst_accum_mode": f"constexpr bool DST_ACCUM_MODE = {int(kernel['dst_bits'] == 32)};\n",
            "dst_sync_mode": f"#define DST_SYNC_MODE DstSync::Sync{kernel['dst_sync'].title()}\n"}

    def programs_of(self, export: Path, device: dict[str, Any],
                    kernel: dict[str, Any]) -> Iterator[Program]:
        chip = BLACKHOLE if device["dram_alignment"] == 64 else WORMHOLE

        def program(processor: Processor, source: str, prelude: str,
                    tables: dict[str, str]) -> Program:
            files = {f"chlkc_{name}.h": f"#pragma once\n{text}" for name, text in tables.items()}
            files[processor.entry] = f'{prelude}#include "kernels/any/source.cpp"\n'
            names = {"kernels/any/source.cpp": export / source}
            while names:
                name, path = names.popitem()
                files[name] = without_comments(path)
                for header in re.findall(r'#include "(?:\S*/)?(\w+\.hpp)"', files[name]):
                    names[f"tilewright/{header}"] = export / "tilewright" / header
            return Program(chip, processor, tuple(sorted(files.items())))

        # The real positions come from the card, and any will do here.
        positions = "".join(
            f"#define TILEWRIGHT_{name} {','.join(str(18 + i) for i in range(count))}\n"
            for name, count in zip(["COLUMNS", "ROWS"], device["grid"]))
        for group in kernel["core_groups"]:
            for role in ["reader", "writer"]:
                if kernel[role]:
                    processor = mover(role, group[f"{role}_noc"],
                                      group["reader_noc"] == group["writer_noc"])
                    yield program(processor, kernel[role], positions, {})
        for thread in COMPUTE_THREADS if kernel["compute"] else []:
            yield program(thread, kernel["compute"], f"#define TRISC_{thread.role.upper()}\n",
                          self.compute_tables(kernel, thread.role))

    def build(self, program: Program) -> Size | Refused:
        compiler = self.compilers[program.chip]

        def make(folder: Path) -> None:
            for name, text in program.files:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
            compiler.build(program.processor, folder)
        try:
            return compiler.size(self.cache.get([self.recipe, program], make))
        except Refused as refusal:
            return refusal

    def check_kernels(self, module: Path, export: Path) -> None:
        manifest = json.loads((export / "manifest.json").read_text())
        if manifest["format_version"] != MANIFEST_VERSION:
            raise Refused(f"its manifest has version {manifest['format_version']}")
        places: dict[Program, str] = {}
        for kernel in manifest["kernels"]:
            programs = list(self.programs_of(export, manifest["device"], kernel))
            self.findings.kernels.add(frozenset(programs))
            for program in programs:
                if program not in self.findings.sizes:
                    places[program] = f"{module}: {kernel['name']}: {program.processor.role}"
        with ThreadPoolExecutor(self.jobs) as pool:
            for (program, place), size in zip(places.items(), pool.map(self.build, places)):
                self.findings.sizes[program] = size if isinstance(size, Size) else None
                if isinstance(size, Refused):
                    self.findings.fault(place, f"refused\n{size}")
                elif size.code > size.code_budget or size.data > size.data_budget:
                    self.findings.fault(
                        place, f"{size.code} bytes of code and {size.data} of data, where "
                        f"{size.code_budget} and {size.data_budget} fit")

    def check_host(self, export: Path) -> None:
        headers = [without_comments(path) for path in sorted(export.glob("tilewright/*.hpp"))
                   if path.stem in ["array", "card", "model", "scalar", "session"]]
        objects = [
            self.cache.get([self.recipe, headers, source.read_text()], functools.partial(
                lambda source, made: self.host.compile(source, made / "host.o"), source)) / "host.o"
            for source in [export / "model.cpp", *sorted(export.glob("tilewright/*.cpp"))]]
        self.cache.get(["link", objects], lambda _: self.host.link(objects, export / "run-model"))
        self.findings.hosts += 1

    def check(self, module: Path, hlo_opt: Path, options: list[str]) -> None:
        with tempfile.TemporaryDirectory() as export:
            try:
                run(hlo_opt, module, "--stage=metalium", f"--o={export}", *options)
                self.check_kernels(module, Path(export))
                self.check_host(Path(export))
            except Refused as refusal:
                self.findings.fault(str(module), str(refusal))


def summary(findings: Findings, modules: int) -> str:
    lines = [f"{modules} modules, {len(findings.kernels)} distinct kernels, "
             f"{len(findings.sizes)} distinct images, {findings.hosts} host programs, "
             f"{findings.faults} faults"]
    for role in ["reader", "writer", "unpack", "math", "pack"]:
        sizes = [size for program, size in findings.sizes.items()
                 if size and program.processor.role == role]
        if sizes:
            lines.append(
                f"  {role:6} {len(sizes):5} images; most code {max(s.code for s in sizes):5} of "
                f"{sizes[0].code_budget} bytes, most data {max(s.data for s in sizes):4} of "
                f"{sizes[0].data_budget}")
    return "\n".join(lines)


def find_or_install(prefix: Path) -> None:
    """The package's headers include Boost's, and it does not bring them."""
    if any(prefix.glob(f"conda-meta/tt-metalium-{RELEASE}.*.json")):
        if not (prefix / "include/boost/core/span.hpp").is_file():
            sys.exit(f"{prefix} needs conda-forge's libboost-headers too")
        return
    if prefix.exists():
        sys.exit(f"{prefix} has no tt-metalium {RELEASE}; name one that does, or a new folder")
    installer = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if not installer:
        sys.exit(f"installing tt-metalium {RELEASE} needs micromamba, mamba or conda")
    print(f"Installing tt-metalium {RELEASE} in {prefix}, which takes 1.7 GB.", flush=True)
    if subprocess.call([installer, "create", "--yes", "--prefix", prefix, "--override-channels",
                        "--channel", "conda-forge", f"tt-metalium={RELEASE}",
                        "libboost-headers"]) != 0:
        sys.exit("the installation failed")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="modules, or folders of .hlo files")
    parser.add_argument("--prefix", type=Path, default=CACHE / "tt-metalium",
                        help="the conda environment with tt-metalium; made if it does not exist")
    parser.add_argument("--hlo-opt", type=Path, default=SCRIPTS.parent / "bazel-bin/tools/hlo-opt")
    parser.add_argument("--cache", type=Path, default=CACHE / "metalium-builds")
    parser.add_argument("--jobs", type=int, default=1)
    options = [word for word in sys.argv[1:] if word.startswith("--xla_")]
    arguments = parser.parse_args([word for word in sys.argv[1:] if word not in options])
    modules = [module for path in arguments.paths
               for module in (sorted(path.rglob("*.hlo")) if path.is_dir() else [path])]
    if not modules:
        parser.error("those folders hold no .hlo file")
    if not arguments.hlo_opt.is_file():
        parser.error(f"{arguments.hlo_opt} is missing; run bazel build //tools:hlo-opt")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    find_or_install(arguments.prefix)

    checker = Checker(arguments.prefix.resolve(), Cache(arguments.cache.resolve()), arguments.jobs)
    for module in modules:
        checker.check(module, arguments.hlo_opt.resolve(), options)
        print(f"{module}: {len(checker.findings.kernels)} distinct kernels so far", flush=True)
    print(summary(checker.findings, len(modules)))
    return 1 if checker.findings.faults else 0


if __name__ == "__main__":
    sys.exit(main())
