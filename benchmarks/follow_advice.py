#!/usr/bin/env python3
"""Asks for advice on each module, follows every piece as it is printed, and compares the times.

    benchmarks/follow_advice.py MODULE...
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def run(module: Path, *flags: str) -> tuple[str, Any]:
    """The summary and the report. A module that does not fit has no report."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        done = subprocess.run(
            ["bazel-bin/tools/hlo-run", module, "--timing_only", f"--report={report}", *flags],
            capture_output=True, encoding="utf-8")
        return done.stdout, json.loads(report.read_text()) if done.returncode == 0 else None


def follow(module: Path) -> str:
    summary, report = run(module, "--advise")
    followed = [run(module, *shlex.split(flags))[1] for flags in re.findall("add:  (.*)", summary)]
    if report is None:
        return f"does not run, and {sum(map(bool, followed))} of {len(followed)} ways mend that"
    errors = [abs(result["device_seconds"] / experiment["device_seconds"] - 1)
              for result, experiment in zip(followed, report["experiments"], strict=True)]
    advice = report["advice"]
    return (f"{len(errors):2} pieces, off by at most {max(errors, default=0):.2%}; "
            f"{len(advice['untried']):2} untried after {advice['spent_seconds']:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("modules", nargs="+", type=Path)
    for module in parser.parse_args().modules:
        print(f"{module.stem:24}{follow(module)}", flush=True)


if __name__ == "__main__":
    main()
