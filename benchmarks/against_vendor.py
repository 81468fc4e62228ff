#!/usr/bin/env python3
"""Sets our simulated time beside that of the vendor's kernel, for each row that HLO can express.

It takes profiles of single operations (ops_*.csv) and of attention (attention.csv). Ours runs on
the row's chip, grid and fidelity, with bfp8 weights where the row has them. Its arguments and
results are bf16 in DRAM, even where the vendor's are bfp8 or in L1, and its time includes a launch.
"""

import argparse
import csv
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import Failure, hlo_run
from vendor_ops import NotExpressible, Row, module_for

GRIDS = {"20": "5x4", "64": "8x8", "110": "11x10"}
SUSPICIOUS_SPEEDUP = 2


def rows_of(file: Path) -> list[Row]:
    with file.open(newline="", encoding="utf-8-sig") as text:
        rows = list(csv.DictReader(text))
    return [row if "op" in row else row | {
        "op": "Attention", "grid_cores": row["cores"], "cores_used": row["cores"], "in1": "",
        "in0": f"{row['q_heads']}x{row['seq']}x{row['d_qk']} {row['dtype']}",
        "kernel_ns_median": str(1e3 * float(row["time_us"])),
    } for row in rows]


def our_seconds(row: Row) -> float:
    flags = [f"--xla_tensix_device={row['arch'].partition('_')[0]}",
             f"--xla_tensix_grid={GRIDS[row['grid_cores']] if row['grid_cores'] else ''}",
             f"--xla_tensix_math_fidelity={row['fidelity']}",
             f"--xla_tensix_weight_format={'bfp8' if 'bfp8' in row['in1'] else 'typed'}"]
    with tempfile.NamedTemporaryFile("w", suffix=".hlo") as module:
        print(module_for(row), file=module, flush=True)
        return float(hlo_run(Path(module.name), "--timing_only", *flags).report["device_seconds"])


def compare(file: Path) -> bool:
    """Returns whether every row that HLO can express ran."""
    print(f"{file.name}\n line {'operation':14}{'first input':44}"
          "cores  vendor us    ours us  speed")
    speedups, failures = [], 0
    left_out: Counter[str] = Counter()
    for line, row in enumerate(rows_of(file), start=2):
        label = f"{line:5} {row['op']:14}{row['in0'][:43]:44}{row['cores_used']:>5}"
        try:
            ours, vendor = our_seconds(row), 1e-9 * float(row["kernel_ns_median"])
        except NotExpressible as operation:
            left_out[str(operation)] += 1
        except Failure as failure:
            failures += 1
            print(f"{label} {failure}")
        else:
            speedups.append(vendor / ours)
            print(f"{label}{1e6 * vendor:11.1f}{1e6 * ours:11.1f}{speedups[-1]:6.2f}x"
                  f"{'  explain this' if speedups[-1] > SUSPICIOUS_SPEEDUP else ''}", flush=True)
    if speedups:
        print(f"{len(speedups)} rows: {statistics.median(speedups):.2f} times as fast (median)")
    if left_out:
        print("Not in HLO:", ", ".join(f"{name} ({count})" for name, count in left_out.items()))
    return failures == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    ran = []
    for file in parser.parse_args().files:
        try:
            ran.append(compare(file))
        except KeyError as missing:
            parser.error(f"{file}: has no column, or an unknown value: {missing}")
        except (OSError, ValueError) as error:
            parser.error(f"{file}: {error}")
    return 0 if all(ran) else 1


if __name__ == "__main__":
    sys.exit(main())
