#!/usr/bin/env python3
"""Checks the StableHLO readers, with jaxlib to write each form. It needs our package and JAX.

    check_stablehlo.py cases ../shared/workloads/small
        Each case must give the same bits from StableHLO as from its HLO.
    check_stablehlo.py suite STABLEHLO/stablehlo/tests/interpret STABLEHLO/stablehlo/testdata
        Runs the StableHLO project's own tests in place, on the interpreter.
"""

import argparse
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import tilewright
from jax._src.interpreters import mlir
from jax._src.lib import _jax
from jax._src.lib.mlir import ir

BYTECODE_VERSION = "1.13.0"
TYPE = r"tensor<[^<>]*(?:<\w+>)?>"
CHECK = re.compile(
    rf"check\.expect_(?P<kind>\w+)_const (?P<got>%[\w#]+),\s+(?P<values>dense<[^>]*>\s*:\s+"
    rf"(?P<type>{TYPE}))(?P<rest>(?:, tolerance = \S+| \{{[^}}]*\}})?)"
    rf"|(?:stablehlo\.custom_call @)?check\.expect_(?P<kind2>\w+)[ (](?P<got2>%[\w#]+), "
    rf"(?P<wanted>%[\w#]+)(?P<rest2>[^\n]*?) : \(?(?P<type2>{TYPE})[^\n]*")
GENERIC_CHECK = re.compile(r'"(check\.\w+_const)"\((%\w+)\) <\{value = ([^\n]*)\}> : [^\n]*')
# They need several devices, the reference interpreter's own hooks, or types that we lack, among
# which is an i1 that takes one bit.
OUT_OF_REACH = re.compile(r"interpreter\.|!quant|serialized_eq|infeed|outfeed|tensor<[\dx]*\?|xtf32"
                          r"|bitcast_convert [^\n]*xi1>")
# By bits of precision. Another order of a sum, or another library of functions, stays within them.
TOLERANCES = {53: 1e-9, 24: 1e-4, 11: 4e-3, 8: 4e-2}


class Check(NamedTuple):
    kind: str
    options: str


def forms_of(text: str) -> dict[str, str | bytes]:
    with mlir.make_ir_context():
        generic = ir.Module.parse(text).operation.get_asm(print_generic_op_form=True,
                                                          enable_debug_info=True)
    return {"text": text, "generic": generic,
            "bytecode": _jax.mlir.serialize_portable_artifact(text, BYTECODE_VERSION, True)}


def check_case(folder: Path) -> Iterator[tuple[str, str]]:
    hlo = (folder / "module.hlo").read_text()
    proto = _jax.hlo_module_from_text(hlo).as_serialized_hlo_module_proto()
    text = _jax.mlir.xla_computation_to_mlir_module(_jax.XlaComputation(proto))
    with np.load(folder / "inputs.npz") as file:
        inputs = [file[f"arg{i}"] for i in range(len(file))]
    wanted = tilewright.compile(hlo).execute(inputs).results
    for form, module in forms_of(text).items():
        got = tilewright.compile(module).execute(inputs).results
        same = [a.tobytes() for a in got] == [a.tobytes() for a in wanted]
        yield "same" if same else "FAILED", f"{folder.name} as {form}"


def with_checks_as_results(function: str) -> tuple[str, list[Check]]:
    """Makes the function return each value that it checks, and then the value that it expects."""
    checks: list[Check] = []
    values: list[str] = []
    types: list[str] = []

    def take(match: re.Match[str]) -> str:
        wanted = match["wanted"] or f"%wanted{len(checks)}"
        checks.append(Check(match["kind"] or match["kind2"], match["rest"] or match["rest2"] or ""))
        values.extend([match["got"] or match["got2"], wanted])
        types.extend([match["type"] or match["type2"]] * 2)
        return "" if match["wanted"] else f"{wanted} = stablehlo.constant {match['values']}"

    body = CHECK.sub(take, function.partition("\n")[2])
    before, _, after = body.rpartition("return")
    listed = ", ".join(types)
    return (f"func.func @main() -> ({listed}) {{\n{before}return {', '.join(values)} : {listed}"
            f"{after[after.index(chr(10)):]}"), checks


def tests_in(file: Path) -> Iterator[tuple[str, str, list[Check]]]:
    for piece in file.read_text().split("// -----"):
        piece = GENERIC_CHECK.sub(r"\1 \2, \3", re.sub(r"//[^\n]*", "", piece))
        head, *functions = re.split(r"(?=func\.func )", piece)
        for function in functions:
            if "check.expect" not in function:
                continue
            name = re.findall(r"@([\w.]+)", function)[0]
            if OUT_OF_REACH.search(piece) or f"@{name}()" not in function:
                yield f"{file.name}:{name}", "", []
                continue
            main, checks = with_checks_as_results(function)
            kept = [main if f is function else f for f in functions
                    if f is function or "check.expect" not in f]
            yield f"{file.name}:{name}", head + "".join(kept), checks


def verdict_of(check: Check, got: Any, wanted: Any) -> str:
    """"passed" is by the suite's own bound."""
    if got.dtype.kind in "biu" or "int" in got.dtype.name:
        return "passed" if np.array_equal(got, wanted) else "FAILED"
    info = ml_dtypes.finfo(got.dtype)
    got, wanted = (x.astype(complex if x.dtype.kind == "c" else float) for x in (got, wanted))
    given = re.findall(r"(?:tolerance|max_ulp_difference) = ([\d.e+-]+)", check.options)
    if check.kind == "close":
        own = (float(given[0] if given else 1) * float(info.eps), float(info.smallest_subnormal))
    else:
        own = (0, float(given[0] if given else 1e-4) if check.kind == "almost_eq" else 0)
    near = TOLERANCES.get(info.nmant + 1, 0)
    for verdict, (rtol, atol) in (("passed", own), ("rounded otherwise", (near, near))):
        if np.allclose(got, wanted, rtol, atol, equal_nan=True):
            return verdict
    return "FAILED"


def check_test(name: str, text: str, checks: list[Check]) -> Iterator[tuple[str, str]]:
    if not text:
        yield "out of reach", name
        return
    try:
        forms = forms_of(text)
    except (ir.MLIRError, _jax.JaxRuntimeError):
        forms = {"text": text}  # It is newer than this jaxlib.
    for form, module in forms.items():
        try:
            results = tilewright.compile(module, platform="interpreter").execute([]).results
        except tilewright.Error as error:
            yield "FAILED", f"{name} as {form}: {str(error).splitlines()[0]}"
            continue
        verdicts = set(map(verdict_of, checks, results[::2], results[1::2]))
        worst = "FAILED" if "FAILED" in verdicts else max(verdicts)
        yield worst, f"{name} as {form}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["cases", "suite"])
    parser.add_argument("folders", nargs="+", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    if options.what == "cases":
        checks = [check_case(file.parent) for folder in options.folders
                  for file in sorted(folder.rglob("module.hlo"))]
    else:
        checks = [check_test(*test) for folder in options.folders
                  for file in sorted(folder.rglob("*.mlir")) for test in tests_in(file)]
    counts: Counter[str] = Counter()
    for check in checks:
        for verdict, what in check:
            counts[verdict] += 1
            if verdict == "FAILED":
                print(what, flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return 1 if counts["FAILED"] or not counts else 0


if __name__ == "__main__":
    sys.exit(main())
