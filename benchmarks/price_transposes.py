#!/usr/bin/env python3
"""Rewrites the table in docs/tuning.md that prices both settings of the transpose option."""

import re

from measuring import BENCHMARKS, hlo_run

PAGE = BENCHMARKS.parent / "docs/tuning.md"
EXAMPLE = BENCHMARKS.parent / "examples/transposed_input.hlo"
HEADER = "| Setting | Kernels | Layout changes | Simulated cycles |\n|---|---|---|---|\n"


def row(setting: str) -> str:
    report = hlo_run(EXAMPLE, "--timing_only", f"--xla_gpu_transpose_to_bitcast={setting}").report
    changes = report["layout_changes"]
    fused = sum(change["fused"] for change in changes)
    return (f"| `{setting}` | {len(report['kernels'])} | {len(changes)}, of which {fused} inside "
            f"other kernels | {report['cycles']:,.0f} |\n")


def main() -> None:
    table = HEADER + row("true") + row("false")
    PAGE.write_text(re.sub(re.escape(HEADER) + r"(\|.*\n)*", table, PAGE.read_text()))
    print(table, end="")


if __name__ == "__main__":
    main()
