"""hlo-sweep: times one module on each combination of devices, grids and counts of chips."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from ._error import Error, refusal
from ._sweep import Sweep, sweep
from ._sweep_formats import Row

_REFUSED, _INTERRUPTED = 2, 130


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _counts(text: str) -> list[int]:
    if not all(name.isdecimal() for name in _names(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers, such as 1,2,8")
    return [int(name) for name in _names(text)]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hlo-sweep", description=(__doc__ or "").partition(": ")[2], allow_abbrev=False,
        epilog="Any --xla_ option applies to all rows.")
    parser.add_argument("module", type=Path, help="HLO or StableHLO")
    parser.add_argument("--devices", type=_names, default=[], help="such as wormhole,blackhole")
    parser.add_argument("--grids", type=_names, default=[], help="such as 4x4,8x8")
    parser.add_argument("--chips", type=_counts, default=[], help="such as 1,2,8")
    parser.add_argument("--csv", type=Path, help="writes the table to this file")
    parser.add_argument("--plot", type=Path, help="writes a plot to this file, as SVG")
    return parser


def _check_outputs(module: Path, outputs: Sequence[Path]) -> None:
    """Before the sweep, so that none of its work is lost."""
    taken = {module.resolve()}
    for path in outputs:
        if path.resolve() in taken or (path.exists() and path.samefile(module)):
            raise refusal(str(path), "it would replace the module or the other output",
                          "name another file")
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise refusal(str(path), "it cannot be written", "name a file in a writable folder")
        taken.add(path.resolve())


def _run(options: argparse.Namespace, flags: list[str]) -> int:
    _check_outputs(options.module, [path for path in (options.csv, options.plot) if path])
    rows: list[Row] = []

    def note(row: Row) -> None:
        rows.append(row)
        if sys.stderr.isatty():
            print(f"{len(rows)} done", end="\r", file=sys.stderr, flush=True)

    status = 0
    try:
        sweep(options.module, devices=options.devices, grids=options.grids, chips=options.chips,
              compiler_options=dict(_setting(flag) for flag in flags), on_row=note)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    if not rows:
        return status
    done = Sweep(rows)
    for path, make in ((options.csv, done.to_csv), (options.plot, done.to_svg)):
        if path:
            path.write_bytes(make().encode(errors="replace"))
    print(done)
    return status or (0 if any(row.report for row in rows) else _REFUSED)


def _setting(flag: str) -> tuple[str, str]:
    name, equals, value = flag.partition("=")
    return name, value if equals else "true"


def main(words: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, flags = parser.parse_known_args(words)
    if strays := [flag for flag in flags if not flag.startswith("--xla_")]:
        parser.error(f"unrecognized arguments: {' '.join(strays)}")
    warnings.formatwarning = lambda message, *_, **__: f"hlo-sweep: warning: {message}\n"
    try:
        return _run(options, flags)
    except (Error, OSError) as error:
        print(f"hlo-sweep: {error}", file=sys.stderr)
        return _REFUSED
