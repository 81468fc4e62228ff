"""Builds the parts of an export with TT-Metalium's tools, and keeps the results by content."""

import argparse
import functools
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metalium_toolchain import (
    BLACKHOLE, COMPUTE_THREADS, WORMHOLE, Cache, Chip, HostCompiler, KernelCompiler, Processor,
    Refused, Word, mover, run)

SCRIPTS = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tilewright"
RELEASE = "0.59"
MANIFEST_VERSION = 2

# Metalium's numbers for the formats that the export's card.cpp gives it.
FORMATS = {"f32": 0, "bf16": 5, "f16": 9, "bfp8": 6, "bfp4": 7, "u32": 8, "u16": 9, "u8": 30}
FIDELITIES = {"lofi": 0, "hifi2": 2, "hifi3": 3, "hifi4": 4}
TILE_SHAPE = {"tile_num_faces": 4, "partial_face": 0, "tile_face_r_dim": 16, "narrow_tile": 0,
              "tile_r_dim": 32, "tile_c_dim": 32}
BUFFERS = 32

Json = dict[str, Any]
Files = tuple[tuple[str, str], ...]  # Names and texts.


@dataclass(frozen=True)
class Program:
    """All that one processor's image is made from."""
    chip: Chip
    processor: Processor
    files: Files


def table(kind: str, name: str, values: list[int]) -> str:
    return f"constexpr {kind} {name}[{BUFFERS}] = {{{', '.join(map(str, values))}}};\n"


def without_comments(source: Path) -> str:
    """Programs that differ only in their kernels' names are built once."""
    return re.sub(r"(?m)^//.*$| +//.*$", "", source.read_text())


def export_module(hlo_opt: Path, module: Path, folder: Path, options: list[str]) -> Json:
    """Returns the manifest."""
    run(hlo_opt, module, "--stage=metalium", f"--o={folder}/", *options)
    manifest: Json = json.loads((folder / "manifest.json").read_text())
    if manifest["format_version"] != MANIFEST_VERSION:
        raise Refused(f"its manifest has version {manifest['format_version']}")
    return manifest


def chip_of(manifest: Json) -> Chip:
    return {chip.name: chip for chip in [WORMHOLE, BLACKHOLE]}[manifest["device"]["architecture"]]


class Builder:
    def __init__(self, prefix: Path, cache: Cache) -> None:
        self.cache = cache
        self.host = HostCompiler(prefix, os.environ.get("CXX", "g++"))
        self.compilers = {
            chip: KernelCompiler(prefix, chip, cache) for chip in [WORMHOLE, BLACKHOLE]}
        self.recipe = [prefix, (SCRIPTS / "metalium_toolchain.py").read_text()]
        self.format_tables = functools.cache(self.ask_for_format_tables)

    def ask_for_format_tables(self, *arguments: str) -> dict[str, list[int]]:
        source = SCRIPTS / "metalium_formats.cpp"
        folder = self.cache.get([self.recipe, source.read_text()],
                                lambda made: self.host.link([source], made / "formats"))
        rows = map(str.split, run(folder / "formats", *arguments).splitlines())
        return {name: list(map(int, values)) for name, *values in rows}

    def compute_tables(self, kernel: Json, role: str) -> dict[str, str]:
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

    def programs_of(self, export: Path, chip: Chip, kernel: Json, group: Json) -> Iterator[Program]:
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

        positions = "".join(f"#define TILEWRIGHT_{name} {','.join(map(str, places))}\n"
                            for name, places in [("COLUMNS", chip.columns), ("ROWS", chip.rows)])
        for role in ["reader", "writer"]:
            if group[role]:
                processor = mover(role, group[f"{role}_noc"],
                                  group["reader_noc"] == group["writer_noc"])
                yield program(processor, group[role], positions, {})
        for thread in COMPUTE_THREADS if group["compute"] else []:
            yield program(thread, group["compute"], f"#define TRISC_{thread.role.upper()}\n",
                          self.compute_tables(kernel, thread.role))

    def build(self, program: Program) -> Path:
        """Returns the folder of kernel.elf, unless that passes its processor's budgets."""
        compiler = self.compilers[program.chip]

        def make(folder: Path) -> None:
            for name, text in program.files:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
            compiler.build(program.processor, folder)
        folder = self.cache.get([self.recipe, program], make)
        size = compiler.size(folder)
        if size.code > size.code_budget or size.data > size.data_budget:
            raise Refused(f"{size.code} bytes of code and {size.data} of data, where "
                          f"{size.code_budget} and {size.data_budget} fit")
        return folder

    def host_object(self, export: Path, source: Path, *options: Word) -> Path:
        headers = [without_comments(path) for path in sorted(export.glob("tilewright/*.hpp"))
                   if path.stem in ["array", "card", "model", "scalar", "session"]]
        headers += [path.read_text() for path in sorted(source.parent.glob("*.h"))]
        return self.cache.get(
            [self.recipe, headers, source.read_text(), options],
            lambda made: self.host.compile(source, made / "host.o", f"-I{export}", *options),
        ) / "host.o"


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


def parse_arguments(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, list[str]]:
    """Adds the flags that both checks take. Returns their values, and the --xla_ options."""
    parser.add_argument("--prefix", type=Path, default=CACHE / "tt-metalium",
                        help="the conda environment with tt-metalium; made if it does not exist")
    parser.add_argument("--hlo-opt", type=Path, default=SCRIPTS.parent / "bazel-bin/tools/hlo-opt")
    parser.add_argument("--cache", type=Path, default=CACHE / "metalium-builds")
    parser.add_argument("--jobs", type=int, default=1)
    options = [word for word in sys.argv[1:] if word.startswith("--xla_")]
    arguments = parser.parse_args([word for word in sys.argv[1:] if word not in options])
    if not arguments.hlo_opt.is_file():
        parser.error(f"{arguments.hlo_opt} is missing; run bazel build //tools/...")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments, options


def make_builder(arguments: argparse.Namespace) -> Builder:
    find_or_install(arguments.prefix)
    return Builder(arguments.prefix.resolve(), Cache(arguments.cache.resolve()))
