#!/usr/bin/env python3
"""Checks our text and protos against real XLA, on every .hlo file in the given folders.

    bazel build //tools:hlo-opt
    "$XLA_ENV/bin/python" scripts/check_against_xla.py FOLDER...
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jax._src.lib import _jax
from jax.extend.backend import get_backend

HLO_OPT = Path(__file__).resolve().parent.parent / "bazel-bin" / "tools" / "hlo-opt"


class Mismatch(Exception):
    pass


class NothingToCompare(Exception):
    pass


def hlo_opt(module: bytes, *flags: str) -> bytes:
    command = [str(HLO_OPT), "-", "--platform=interpreter", "--stage=parsed", *flags]
    result = subprocess.run(command, input=module, capture_output=True)
    if result.returncode != 0:
        raise Mismatch(result.stderr.decode(errors="replace"))
    return result.stdout


def xla_parse(text: bytes) -> Any:
    return _jax.hlo_module_from_text(text.decode())


def xla_proto(text: bytes) -> bytes:
    return bytes(xla_parse(text).as_serialized_hlo_module_proto())


def meaning(module: Any) -> list[str]:
    """XLA's own print of a module, with every constant in full and no names."""
    options = _jax.HloPrintOptions.canonical()
    options.print_large_constants = True
    options.print_backend_config = True
    # XLA prints negative zero in a way that it reads as zero.
    return re.sub(r"-0(?![.\d])", "0", module.to_string(options)).splitlines()[1:]


def expect_same_meaning(ours: Any, text: bytes) -> None:
    for got, wanted in zip(meaning(ours) + ["the end"], meaning(xla_parse(text)) + ["the end"]):
        if got != wanted:
            raise Mismatch(f"XLA sees\n  {got[:300]}\nin place of\n  {wanted[:300]}")


def printing_is_a_fixed_point(text: bytes) -> None:
    printed = hlo_opt(text)
    if hlo_opt(printed) != printed:
        raise Mismatch("a second print differs from the first")


def xla_reads_our_text(text: bytes) -> None:
    expect_same_meaning(xla_parse(hlo_opt(text)), text)


def xla_reads_our_proto(text: bytes) -> None:
    proto = hlo_opt(text, "--output_format=module-pb")
    expect_same_meaning(_jax.HloModule.from_serialized_hlo_module_proto(proto), text)


def we_read_xlas_proto(text: bytes) -> None:
    expect_same_meaning(xla_parse(hlo_opt(xla_proto(text))), text)


def we_read_xlas_optimized_text(text: bytes) -> None:
    backend = get_backend("cpu")
    stablehlo = _jax.mlir.hlo_to_stablehlo(xla_proto(text))
    try:
        compiled = backend.compile_and_load(stablehlo, backend.devices()[:1], _jax.CompileOptions())
    except RuntimeError as error:
        raise NothingToCompare(f"XLA does not compile it: {error}") from error
    options = _jax.HloPrintOptions()
    options.print_large_constants = True
    optimized = compiled.hlo_modules()[0].to_string(options).encode()
    xla_reads_our_text(optimized)
    printing_is_a_fixed_point(optimized)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path, help="folders, or single files")
    parser.add_argument("--no-compile", action="store_true", help="skip the slow, optimized text")
    options = parser.parse_args()
    if not HLO_OPT.exists():
        parser.error("build //tools:hlo-opt first")
    files = [
        file
        for folder in options.folders
        for file in ([folder] if folder.is_file() else sorted(folder.rglob("*.hlo")))
    ]
    if not files:
        parser.error("there is no .hlo file in those folders")

    checks: list[Callable[[bytes], None]] = [
        printing_is_a_fixed_point,
        xla_reads_our_text,
        xla_reads_our_proto,
        we_read_xlas_proto,
    ]
    if not options.no_compile:
        checks.append(we_read_xlas_optimized_text)
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    for file in files:
        for check in checks:
            try:
                check(file.read_bytes())
                counts["passed"] += 1
            except (Mismatch, NothingToCompare, RuntimeError) as error:
                outcome = "skipped" if isinstance(error, NothingToCompare) else "failed"
                print(f"{file}: {check.__name__} {outcome}: {error}", flush=True)
                counts[outcome] += 1
    print(f"{len(files)} modules:", ", ".join(f"{n} {outcome}" for outcome, n in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
